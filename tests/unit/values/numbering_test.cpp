#include "values/numbering.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "values/value_numbers.h"

namespace almanac::timeseries {
namespace {

TEST(Numbering, KeepsNumbersWhenKeysTurnOutToBeScattered) {
  std::mt19937_64 random(1);
  Numbering numbering;
  std::map<std::uint64_t, std::uint32_t> expected;
  for (int i = 0; i < 120'000; ++i) {
    // Far apart until the pages run out, then so close that new ones would seem worth making.
    const std::uint64_t key = i < 30'000 || i % 9 == 0 ? random() % 20'000 * 1000 : random() % 100'000 - 50'000;
    const std::uint32_t number = expected.try_emplace(key, expected.size()).first->second;
    ASSERT_EQ(numbering.number(key), number);
    ASSERT_EQ(numbering.key(number), key);
  }
}

TEST(ValueNumbers, TellValuesApartAsSqlDoes) {
  std::vector values{Value::of_integer(1), Value::of_real(1),   Value::of_text("1"), Value::of_real(1.5),
                     Value::of_text("a"),  Value::of_text("A"), Value::of_blob("a"), Value::of_text(" ")};
  ValueNumbers(Collation::kNoCase).replace(values);
  std::vector<std::string> numbers;
  numbers.reserve(values.size());
  for (const Value value : values) numbers.push_back(literal(value));
  EXPECT_EQ(numbers, (std::vector<std::string>{"0", "0", "1", "3", "5", "5", "7", "NULL"}));
}

}  // namespace
}  // namespace almanac::timeseries
