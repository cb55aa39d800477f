#include <gtest/gtest.h>

#include <array>

#include "values/key.h"
#include "values/text.h"

namespace almanac {
namespace {

const std::string kLongText(300, 'x');

// In SQL's order.
std::vector<Value> awkward_values() {
  return {Value{},
          Value::of_real(-1e300),
          Value::of_integer(INT64_MIN),
          Value::of_real(-0.0),
          Value::of_integer(0),
          Value::of_real(0.5),
          Value::of_real(0x1p53),
          Value::of_integer((1LL << 53) + 1),
          Value::of_integer(INT64_MAX),
          Value::of_real(0x1p63),
          Value::of_text(""),
          Value::of_text("0"),
          Value::of_text("A"),
          Value::of_text("a"),
          Value::of_text("a "),
          Value::of_text(kLongText),
          Value::of_blob(""),
          Value::of_blob("a")};
}

TEST(Value, SortsAsSqlDoes) {
  const std::vector<Value> values = awkward_values();
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = i + 1; j < values.size(); ++j) {
      const bool both_zero = i == 3 && j == 4;
      EXPECT_EQ(compare(values[i], values[j]) < 0, !both_zero) << i << " " << j;
      EXPECT_EQ(compare(values[j], values[i]) > 0, !both_zero) << i << " " << j;
    }
  }
}

TEST(Groups, TellsValuesApartExactlyWhereComparisonDoes) {
  for (const Collation collation : {Collation::kBinary, Collation::kNoCase, Collation::kRTrim}) {
    Groups groups({collation});
    for (const Value a : awkward_values()) {
      for (const Value b : awkward_values()) {
        EXPECT_EQ(groups.insert({&a, 1}).id == groups.insert({&b, 1}).id, compare(a, b, collation) == 0)
            << literal(a) << " " << literal(b);
      }
    }
  }
}

TEST(RowStore, GivesBackWhatItWasGivenAlsoAfterAClear) {
  const std::vector<Value> values = awkward_values();
  std::vector<Value> back(values.size());
  RowStore store;
  for (int round = 0; round < 2; ++round, store.clear()) {
    for (std::uint32_t row = 0; row < 100; ++row) ASSERT_EQ(store.add(values), row);
    store.get(0, back);
    for (std::size_t i = 0; i < values.size(); ++i) EXPECT_EQ(literal(back[i]), literal(values[i]));
  }
}

TEST(KeyTable, NumbersFromZeroAgainAfterAClear) {
  KeyTable table;
  for (const std::uint32_t keys : {1000, 3, 3}) {
    for (std::uint32_t i = 0; i < keys; ++i) ASSERT_EQ(table.insert(std::to_string(keys - i)).id, i);
    EXPECT_EQ(table.key(0), std::to_string(keys));
    table.clear();
    EXPECT_FALSE(table.find("1"));
  }
}

TEST(Text, MakesSnakeCase) { EXPECT_EQ(snake_case("YTD vs LYTD  Net-Sales %"), "ytd_vs_lytd_net_sales_pct"); }

TEST(Text, SuggestsANearNameOrElseAll) {
  const std::array<std::string, 2> names{"region", "amount"};
  EXPECT_EQ(suggest("Regoin", names), "did you mean region?");
  EXPECT_EQ(suggest("xyz", names), "choose from region, amount");
}

}  // namespace
}  // namespace almanac
