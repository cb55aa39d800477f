#include "vector/vector.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "random_vectors.h"
#include "vector/narrowing.h"

namespace almanac {
namespace {

using Narrow = bool (*)(Row, Vector&);

std::vector<std::string> literals(Row values) {
  std::vector<std::string> all;
  for (const Value value : values) all.push_back(std::to_string(static_cast<int>(value.type())) + literal(value));
  return all;
}

std::vector<Value> texts(std::initializer_list<std::string_view> all) {
  std::vector<Value> values;
  for (const std::string_view text : all) values.push_back(Value::of_text(text));
  return values;
}

// Returns how many of the random lists were narrowed.
int check_round_trips(Narrow narrow, std::vector<Value> pool) {
  std::mt19937 random(1);
  pool.emplace_back();
  int narrowed = 0;
  Vector vector;
  Vector part;
  for (int round = 0; round < 3000; ++round) {
    std::vector<Value> values(1 + random() % 3);
    for (Value& value : values) value = pool[random() % pool.size()];
    if (!narrow(values, vector)) continue;
    ++narrowed;
    const std::vector<std::uint32_t> rows{static_cast<std::uint32_t>(values.size() - 1), 0};
    part.gather(vector, rows);
    EXPECT_EQ(literals(part.values()), literals(std::vector{values.back(), values.front()}));
    part.borrow(vector, 1, values.size() - 1);
    EXPECT_EQ(literals(part.values()), literals(Row(values).subspan(1)));
    EXPECT_EQ(literals(vector.values()), literals(values));
  }
  return narrowed;
}

TEST(Vector, NumbersStandForTheValuesThatTheyWereMadeFrom) {
  std::vector<Value> pool = texts({"1"});
  for (const double real : {0.0, -0.0, 0.1, -2.5, 3.0, 0.000001, 0.0000001, 1e15, 999999999.999999, 0.1 + 0.2, 1e300})
    pool.push_back(Value::of_real(real));
  for (const std::int64_t integer : {INT64_MIN, INT64_MAX, std::int64_t{-7}, kDecimalLimit, kDecimalLimit - 1})
    pool.push_back(Value::of_integer(integer));
  EXPECT_GT(check_round_trips(narrow_numbers, pool), 1000);
}

TEST(Vector, NumeralsStandForTheValuesThatTheyWereMadeFrom) {
  EXPECT_GT(
      check_round_trips(narrow_numerals, texts({"0", "-0", "00", "10", "-7", "0.5", "-0.50", "1.25", "3.0", "1.", ".5",
                                                "1.2.3", "", "-", "1e3", "999999999999999", "0.000001", "0.0000001"})),
      300);
}

TEST(Vector, TimesStandForTheValuesThatTheyWereMadeFrom) {
  EXPECT_GT(
      check_round_trips(narrow_times,
                        texts({"2024-02-29", "2023-02-29", "0001-01-01", "9999-12-31 23:59:59", "1969-12-31 23:59:60",
                               "2024-03-05 24:00:00", "2024-03-05T14:30:00", "2024-03-05T14:30:00Z", "1900-03-05 14:30",
                               "1960-03-05 14:30:00.000", "2024-03-05 14:30:00.250", "2024-03-05 14:30:00.250000",
                               "2024-03-05 14:30:00.000001", "2024-03-05 14-30-00", "2024-03-05Z"})),
      500);
}

TEST(Vector, SerialsStandForTheValuesThatTheyWereMadeFrom) {
  EXPECT_GT(
      check_round_trips(narrow_any_serials, texts({"C7", "C07", "C007", "C0", "C00", "C1234", "c7", "C", "C-7", "C+7",
                                                   "C7x", "C8x", "7", "C999999999999999999", "C9999999999999999999",
                                                   "C1C2", "C 7", "", "a prefix that is too long to be kept 7"})),
      800);
}

TEST(Vector, PricesBesideWholeNumbersAreDecimals) {
  Vector vector;
  ASSERT_TRUE(narrow_numbers(std::vector{Value::of_integer(5), Value::of_real(5.25), Value{}}, vector));
  ASSERT_EQ(vector.kind(), Vector::Kind::kDecimals);
  EXPECT_EQ(vector.scale(), 2);
  EXPECT_EQ(vector.bounds().greatest, 525);
}

TEST(EntryMemo, KeepsEachDictionaryApartAsItGrows) {
  const auto first = std::make_shared<Dictionary>();
  const auto second = std::make_shared<Dictionary>(texts({"b"}));
  first->add(Value::of_text("a"));
  const DictionaryView early(first);
  EntryMemo<int> memo(-1);
  memo.of(early)[0] = 7;
  for (int i = 0; i < 100; ++i) first->add(Value::of_integer(i));
  EXPECT_EQ(memo.of({second})[0], -1);
  EXPECT_EQ(memo.of({first})[0], 7);
  EXPECT_EQ(memo.of({first})[100], -1);
  EXPECT_EQ(early.entries[0].bytes(), "a");
}

}  // namespace
}  // namespace almanac
