#include "zones/time_zone.h"

#include <gtest/gtest.h>

#include "values/error.h"

namespace almanac {
namespace {

using namespace std::chrono_literals;

Instant clock_time(CivilDate date, Duration since_midnight) { return day_of(date) + since_midnight; }

TEST(TimeZone, ReadsSkippedAndRepeatedTimesWithTheEarlierOffset) {
  const TimeZone berlin = TimeZone::named(" europe/BERLIN ");
  EXPECT_EQ(berlin.to_utc(clock_time({2024, 3, 31}, 150min)), clock_time({2024, 3, 31}, 90min));
  EXPECT_EQ(berlin.to_utc(clock_time({2024, 10, 27}, 150min)), clock_time({2024, 10, 27}, 30min));
  EXPECT_EQ(berlin.to_utc(clock_time({2024, 10, 27}, 3h)), clock_time({2024, 10, 27}, 2h));
}

TEST(TimeZone, KeepsDaylightSavingToTheLastYear) {
  const TimeZone sydney = TimeZone::named("Australia/Sydney");
  for (const int year : {2037, 2038, 9999}) {
    EXPECT_EQ(sydney.to_local(clock_time({year, 1, 15}, 0h)), clock_time({year, 1, 15}, 11h));
    EXPECT_EQ(sydney.to_local(clock_time({year, 7, 15}, 0h)), clock_time({year, 7, 15}, 10h));
  }
}

TEST(TimeZone, TakesAFixedOffset) { EXPECT_EQ(TimeZone(-330min).to_utc(Instant{}), Instant{330min}); }

TEST(TimeZone, RefusesWhatIsNoZone) {
  for (const char* name : {"", "Europe", "../zoneinfo/UTC"}) EXPECT_THROW(TimeZone::named(name), Error) << name;
}

}  // namespace
}  // namespace almanac
