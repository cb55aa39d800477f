#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "derive/meter.h"

namespace almanac::derive {
namespace {

TEST(Meter, ForgetsItsOriginAtTheSettlingPoint) {
  std::mt19937 random(3);
  std::vector<TimedReading> readings;
  readings.reserve(400);
  for (int i = 0; i < 400; ++i) readings.emplace_back(Instant{Duration{i}}, Value::of_integer(random() % 14));
  int settled = 0;
  for (std::size_t from = 1; from < 300; ++from) {
    const MeterRules rules{.dip = from % 2 == 0 ? 5.0 : 0.0, .glitches = from % 3};
    if (rules.dip > 0 && rules.glitches > 0 && !settling_point(Readings(readings).subspan(from, 80), rules)) continue;
    const Readings later = Readings(readings).subspan(from);
    const std::size_t next = settling_point(later, rules).value() + 1;
    settled += next > 2 ? 1 : 0;
    EXPECT_EQ(Meter(rules).growth(later, 0, next, next + 20).integer(),
              Meter(rules).growth(readings, 0, from + next, from + next + 20).integer());
  }
  EXPECT_GT(settled, 0);
}

TEST(Meter, TakesADecimalDipAtItsWord) {
  const std::vector<TimedReading> readings{{Instant{}, Value::of_real(10.3)}, {Instant{}, Value::of_real(10.2)}};
  EXPECT_EQ(Meter({.dip = 0.1}).growth(readings, 0, 0, 2).number(), 0);
  EXPECT_EQ(Meter({.dip = 0.09}).growth(readings, 0, 0, 2).number(), 10.2);
}

}  // namespace
}  // namespace almanac::derive
