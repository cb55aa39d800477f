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

TEST(TimeZone, FindsTheChangeBehindASkippedOrRepeatedTime) {
  const TimeZone berlin = TimeZone::named("Europe/Berlin");
  EXPECT_EQ(berlin.first_reaching(clock_time({2024, 3, 31}, 150min + 1us)), clock_time({2024, 3, 31}, 1h));
  EXPECT_EQ(berlin.first_reaching(clock_time({2024, 3, 31}, 3h + 1us)), clock_time({2024, 3, 31}, 1h + 1us));
  const Interval both{clock_time({2024, 10, 27}, 0h), clock_time({2024, 10, 27}, 2h)};
  for (const Instant utc : {both.from, both.from + 1h, both.to - 1us}) EXPECT_EQ(berlin.repeated_at(utc), both);
  for (const Instant utc : {both.from - 1us, both.to}) EXPECT_TRUE(berlin.repeated_at(utc).empty());
}

TEST(TimeZone, ReadsTheAbbreviationsThatItUses) {
  const TimeZone new_york = TimeZone::named("America/New_York");
  for (const CivilDate date : {CivilDate{1, 1, 1}, {2024, 7, 1}, {2024, 11, 3}, {9999, 1, 1}}) {
    EXPECT_EQ(new_york.offset_named("EST", clock_time(date, 90min)), -5h);
    EXPECT_EQ(new_york.offset_named("edt", clock_time(date, 90min)), -4h);
    EXPECT_FALSE(new_york.offset_named("CST", clock_time(date, 90min)));
  }
  const TimeZone moscow = TimeZone::named("Europe/Moscow");
  for (const auto& [year, offset] : {std::pair{2010, 3h}, {2012, 4h}, {2015, 3h}}) {
    EXPECT_EQ(moscow.offset_named("MSK", clock_time({year, 1, 1}, 0h)), offset);
  }
}

TEST(TimeZone, TakesAFixedOffset) { EXPECT_EQ(TimeZone(-330min).to_utc(Instant{}), Instant{330min}); }

TEST(TimeZone, RefusesWhatIsNoZone) {
  for (const char* name : {"", "Europe", "../zoneinfo/UTC", "localtime", "posixrules", "right/UTC", "Factory",
                           "zone.tab", "tzdata.zi", "/etc/localtime"}) {
    EXPECT_THROW(TimeZone::named(name), Error) << name;
  }
}

}  // namespace
}  // namespace almanac
