#include "timeseries/cells.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>
#include <vector>

namespace almanac::timeseries {
namespace {

struct Fact {
  std::uint32_t group;
  int bucket;
  int value;
};

constexpr std::uint32_t kTotal = 2;

// The sum and the distinct count of a group's facts from one bucket to another.
std::array<std::int64_t, 2> slowly(std::span<const Fact> facts, std::uint32_t group, Period first, Period last) {
  std::int64_t sum = 0;
  std::set<int> distinct;
  for (const Fact& fact : facts) {
    if ((group != kTotal && fact.group != group) || fact.bucket < first.index || fact.bucket > last.index) continue;
    sum += fact.value;
    distinct.insert(fact.value);
  }
  return {sum, std::ssize(distinct)};
}

TEST(Cells, AgreeWithTheRowsOverRunsInAnyOrder) {
  std::mt19937 random(1);
  const auto below = [&](std::size_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  InterruptCheck interrupts;
  Cells cells(std::array<Cells::Measure, 2>{{{Track::Kind::kSum, 0}, {Track::Kind::kDistinct, 0}}});
  std::vector<Fact> facts(3000);
  for (Fact& fact : facts) {
    fact = {below(2), 3 * static_cast<int>(below(20)) - 30, static_cast<int>(below(90))};
    cells.add(std::array{Cells::Place{fact.group, {fact.bucket}}}, std::array{Instant{}},
              std::array<std::vector<Value>, 1>{{{Value::of_integer(fact.value)}}});
  }
  cells.add_to_totals(std::array{kTotal, kTotal}, 1, interrupts);
  cells.finish(kTotal + 1, interrupts);

  for (std::uint32_t group = 0; group <= kTotal; ++group) {
    const std::span<const Period> buckets = cells.buckets(group);
    ASSERT_EQ(buckets.size(), 20U);
    std::vector<timeseries::Run> runs(100);
    for (timeseries::Run& run : runs) run = {below(buckets.size()), below(buckets.size() + 1)};
    std::vector<Value> found(runs.size());
    for (const std::size_t measure : {0, 1}) {
      cells.track(measure).evaluate(cells.numbers(group), runs, found, interrupts);
      for (std::size_t i = 0; i < runs.size(); ++i) {
        ASSERT_EQ(found[i].is_null(), runs[i].empty());
        if (runs[i].empty()) continue;
        EXPECT_EQ(found[i].integer(), slowly(facts, group, buckets[runs[i].from], buckets[runs[i].to - 1])[measure]);
      }
    }
  }
}

}  // namespace
}  // namespace almanac::timeseries
