#include <gtest/gtest.h>

#include "aggregate/segment_tree.h"
#include "aggregate/sum.h"
#include "lookup/match_index.h"
#include "temporal/join_step.h"

namespace almanac {
namespace {

constexpr std::uint32_t kVersions = 20'000;

Instant moment(std::int64_t count) { return Instant{Duration{count}}; }

Sum sum_of(Value number) {
  Sum sum;
  sum.add(number);
  return sum;
}

// Measures work: every long loop ticks.
class CountingCheck : public InterruptCheck {
 public:
  int checks = 0;

 private:
  void check() override { ++checks; }
};

TEST(SummarySet, KeepsNoResidue) {
  SummarySet<Sum> set;
  const std::uint32_t huge = set.add(sum_of(Value::of_real(1e300)));
  for (int i = 0; i < 5; ++i) set.add(sum_of(Value::of_integer(1)));
  set.remove(huge);
  ASSERT_TRUE(set.total().total().is_integer());
  EXPECT_EQ(set.total().total().integer(), 5);
}

TEST(SegmentTree, SumsEveryRange) {
  const SegmentTree<Sum> tree(11, [](std::size_t i) { return sum_of(Value::of_integer(std::int64_t{1} << i)); });
  for (int first = 0; first < 11; ++first) {
    for (int last = first + 1; last <= 11; ++last) {
      EXPECT_EQ(tree.range(first, last).total().integer(), (1 << last) - (1 << first));
    }
  }
}

TEST(JoinStep, AnAntiJoinDoesNotVisitTheRowsThatCover) {
  TimedRows rows;
  for (std::uint32_t i = 0; i < kVersions; ++i) {
    rows.values.add({});
    rows.keys.push_back(0);
    rows.spans.push_back({{moment(i)}, {moment(2 * kVersions - i)}});
  }
  CountingCheck interrupts;
  JoinStep step(rows, JoinKind::kAnti, interrupts);
  std::uint32_t row = 0;
  SharedTime piece;
  for (std::uint32_t i = 0; i < kVersions; ++i) {
    step.meet(0, {{{moment(i)}}, {}});
    ASSERT_TRUE(step.next(row, piece));
    ASSERT_EQ(piece.span.from.at, moment(2 * kVersions));
    ASSERT_FALSE(step.next(row, piece));
  }
  EXPECT_LT(interrupts.checks, 100);
}

TEST(MatchIndex, CountsManyMatchesWithoutVisitingThem) {
  for (const bool nested : {false, true}) {
    MatchAxis axis;
    for (std::uint32_t i = 0; i < kVersions; ++i) {
      axis.rows.push_back({moment(i), moment(nested ? 2 * kVersions - i : kVersions + i)});
    }
    CountingCheck interrupts;
    MatchIndex index(std::vector<std::uint32_t>(kVersions), {axis}, interrupts);
    MatchAggregate matches(*find_aggregate("sum"), {}, std::vector(kVersions, Value::of_integer(1)), interrupts);
    for (std::uint32_t i = 0; i < kVersions; ++i) {
      const Interval point = KeyDates::at(moment(i)).as_probe();
      ASSERT_EQ(index.aggregate(0, {&point, 1}, matches).integer(), i + 1);
    }
    EXPECT_LT(interrupts.checks, 100);
  }
}

}  // namespace
}  // namespace almanac
