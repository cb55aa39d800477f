#include "aggregate/summaries.h"

#include <gtest/gtest.h>

#include "aggregate/grouping_sets.h"
#include "values/error.h"

namespace almanac {
namespace {

TEST(NumberSummaries, AMedianOfHugeNumbersDoesNotOverflow) {
  NumberSummaries summaries;
  summaries.want(Statistic::kMedian);
  summaries.resize(2);
  for (const double x : {0x1.8p1023, 0x1p1023}) summaries.add(1, Value::of_real(x));
  EXPECT_TRUE(summaries.result(0, Statistic::kMedian).is_null());
  EXPECT_EQ(summaries.result(1, Statistic::kMedian).real(), 0x1.4p1023);
}

TEST(SortOrder, ReadsTextAsWhatItStandsFor) {
  const SortTerm term{0, Collation::kBinary, false};
  const auto before = [&](std::string_view a, std::string_view b) {
    return compare(sort_value(Value::of_text(a), term), sort_value(Value::of_text(b), term)) < 0;
  };
  EXPECT_TRUE(before(" ", "-1"));
  EXPECT_TRUE(before("9", "10"));
  EXPECT_TRUE(before("31 Jan 2024", "1 Feb 2024"));
  EXPECT_TRUE(before("2024-01-01T09:00+02:00", "2024-01-01 08:00"));
  EXPECT_TRUE(before("item 10", "item 9"));
  EXPECT_THROW(before("1,5", "2"), Error);
}

TEST(GroupingSets, KeepsASubtotalApartFromANullDimension) {
  GroupingSets groups({Collation::kBinary}, {0, 1});
  const Value null;
  const Value one = Value::of_integer(1);
  const std::uint32_t total = groups.insert({&null, 1})[1];
  EXPECT_EQ(groups.insert({&one, 1})[1], total);
  EXPECT_EQ(groups.size(), 3);
  Value dimension = one;
  EXPECT_EQ(groups.get(total, {&dimension, 1}), 1);
  EXPECT_TRUE(dimension.is_null());
}

}  // namespace
}  // namespace almanac
