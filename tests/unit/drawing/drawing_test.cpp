#include "drawing/drawing.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <vector>

namespace almanac {
namespace {

std::string spark(const std::vector<std::optional<double>>& values) { return sparkline(values); }
Interval between(std::int64_t from, std::int64_t to) { return {Instant{Duration{from}}, Instant{Duration{to}}}; }

TEST(Sparkline, SpansEightHeights) { EXPECT_EQ(spark({-3, -2, -1, 0, std::nullopt, 1, 2, 3, 4}), "▁▂▃▄ ▅▆▇█"); }

TEST(Sparkline, DrawsEqualValuesAtMiddleHeight) { EXPECT_EQ(spark({5, 5}), "▄▄"); }

TEST(Sparkline, TakesTheWholeRangeOfDoubles) {
  using Limits = std::numeric_limits<double>;
  EXPECT_EQ(spark({Limits::lowest(), 1, Limits::max()}), "▁▅█");
  EXPECT_EQ(spark({0, Limits::denorm_min()}), "▁█");
  EXPECT_EQ(spark({Limits::infinity(), 0, 2, 7, -Limits::infinity()}), "█▁▃█▁");
}

TEST(Timeline, GivesEachCellToOneOfTwoIntervalsThatMeet) {
  EXPECT_EQ(timeline(between(0, 45), between(0, 100), 10), "████······");
  EXPECT_EQ(timeline(between(45, 100), between(0, 100), 10), "····██████");
}

TEST(Timeline, ShowsAShortInterval) {
  EXPECT_EQ(timeline(between(0, 1), between(0, 100), 4), "█···");
  EXPECT_EQ(timeline(between(99, 100), between(0, 100), 4), "···█");
}

TEST(Timeline, ShowsOnlyWhatIsOnTheAxis) {
  EXPECT_EQ(timeline({}, between(-50, 50), 4), "████");
  EXPECT_EQ(timeline(between(50, 60), between(-50, 50), 4), "····");
  EXPECT_EQ(timeline(between(20, 10), between(-50, 50), 4), "····");
}

TEST(Timeline, TakesTheWidestAxis) {
  EXPECT_EQ(timeline({Instant{}, kForever}, {kBeginning + Duration{1}, kForever - Duration{1}}, 4), "··██");
}

}  // namespace
}  // namespace almanac
