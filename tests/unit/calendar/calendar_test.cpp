#include "calendar/calendar.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "calendar/calendar_table.h"
#include "values/error.h"

namespace almanac {
namespace {

Day on(int year, int month, int day) { return day_of(CivilDate{year, month, day}); }

std::vector<Calendar> ruled_calendars() {
  using enum WeekPattern::Weeks;
  using std::chrono::Saturday;
  return {{},
          {.week_start = std::chrono::Sunday, .named_by_start = true, .fiscal_end = 2},
          {.named_by_start = true, .pattern = WeekPattern{k454, Saturday, true, 1, 31}},
          {.pattern = WeekPattern{k13x4, Saturday, false, 2, 31}}};
}

void expect_consistent(const Periods& periods, Period period) {
  SCOPED_TRACE(std::string(keyword(periods.unit())) + " " + periods.spell(period));
  ASSERT_LE(periods.first_day(period), periods.last_day(period));
  EXPECT_EQ(periods.of(periods.first_day(period)), period);
  EXPECT_EQ(periods.of(periods.last_day(period)), period);
  EXPECT_EQ(periods.find(periods.label(period)), period);
}

TEST(Periods, CoverTheFirstAndLastYearsWithNoGap) {
  for (const Calendar& calendar : ruled_calendars()) {
    for (int unit = 0; unit <= static_cast<int>(Unit::kFiscalYear); ++unit) {
      const Periods periods(calendar, static_cast<Unit>(unit));
      EXPECT_EQ(periods.first_day(periods.first()), kFirstDay);
      EXPECT_EQ(periods.last_day(periods.last()), kLastDay);
      for (int step = 0; step < 120; ++step) {
        expect_consistent(periods, periods.first() + step);
        expect_consistent(periods, periods.last() - step);
      }
    }
  }
}

TEST(Periods, TakeTheLeapDayToThe28th) {
  const Periods days({}, Unit::kDay);
  EXPECT_EQ(days.years_before(days.of(on(2024, 2, 29))), days.of(on(2023, 2, 28)));
  EXPECT_EQ(days.years_before(days.of(on(2024, 2, 29)), 4), days.of(on(2020, 2, 29)));
  EXPECT_EQ(days.years_before(days.of(on(2024, 3, 1))), days.of(on(2023, 3, 1)));
  EXPECT_EQ(days.years_before(days.first()), std::nullopt);
}

TEST(Periods, FindWeek53OnlyInLongYears) {
  const Periods weeks({}, Unit::kWeek);
  EXPECT_EQ(weeks.years_before(weeks.of(on(2021, 1, 3))), std::nullopt);
  EXPECT_EQ(weeks.years_before(weeks.of(on(2021, 1, 3)), 5), weeks.of(on(2016, 1, 3)));
}

TEST(Periods, StopTheNthDayAtTheLast) {
  const Periods months({}, Unit::kMonth);
  EXPECT_EQ(months.nth_day(months.of(on(2023, 2, 1)), 2), on(2023, 2, 2));
  EXPECT_EQ(months.nth_day(months.of(on(2023, 2, 1)), 31), on(2023, 2, 28));
}

std::vector<ListedPeriod> four_week_periods(int count) {
  std::vector<ListedPeriod> periods;
  for (int i = 0; i < count; ++i) {
    const Day first = on(2024, 1, 1) + std::chrono::days{28 * i};
    periods.push_back({{2024 + i / 13, i % 13 + 1}, first, first + std::chrono::days{27}});
  }
  return periods;
}

TEST(CalendarTable, GivesLeftOverPeriodsToTheLastQuarter) {
  const Periods quarters({.table = std::make_shared<CalendarTable>(four_week_periods(14))}, Unit::kFiscalQuarter);
  const Period fourth = quarters.first() + 3;
  EXPECT_EQ(quarters.spell(fourth), "2024-Q4");
  EXPECT_EQ((quarters.first_day(fourth + 1) - quarters.first_day(fourth)).count(), 4 * 28);
  EXPECT_EQ(quarters.spell(quarters.last()), "2025-Q1");
  EXPECT_THROW(quarters.of(on(2023, 12, 31)), Error);
}

TEST(CalendarTable, RefusesPeriodsThatDoNotFollowEachOther) {
  using Damage = void (*)(ListedPeriod&);
  for (const Damage damage : std::initializer_list<Damage>{
           [](ListedPeriod& period) { ++period.first_day; },
           [](ListedPeriod& period) { ++period.last_day; },
           [](ListedPeriod& period) { period.label.number = 1; },
           [](ListedPeriod& period) { period.quarter = 2; },
           [](ListedPeriod& period) { std::swap(period.first_day, period.last_day); },
       }) {
    std::vector<ListedPeriod> periods = four_week_periods(3);
    damage(periods[1]);
    EXPECT_THROW(CalendarTable{periods}, Error);
  }
  EXPECT_THROW(CalendarTable{four_week_periods(0)}, Error);
}

}  // namespace
}  // namespace almanac
