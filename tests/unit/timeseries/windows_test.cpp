#include "timeseries/windows.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace almanac::timeseries {
namespace {

const Calendar kRetail{.pattern = WeekPattern{WeekPattern::Weeks::k454, std::chrono::Saturday, true, 1, 31}};

std::vector<PeriodType> types_named(const std::vector<std::string>& names) {
  std::vector<PeriodType> types;
  for (const std::string& name : names) {
    if (const std::optional<PeriodType> type = named_type(name)) types.push_back(*type);
  }
  EXPECT_EQ(types.size(), names.size());
  return types;
}

TEST(BucketUnit, IsTheLongestThatNoWindowCuts) {
  EXPECT_EQ(bucket_unit({}, Unit::kQuarter, types_named({"YTD", "R4LY"})), Unit::kQuarter);
  EXPECT_EQ(bucket_unit({.fiscal_end = 1}, Unit::kQuarter, types_named({"FYTD"})), Unit::kMonth);
  EXPECT_EQ(bucket_unit({}, Unit::kWeek, types_named({"YTD"})), Unit::kWeek);
  EXPECT_EQ(bucket_unit({}, Unit::kWeek, types_named({"YTD", "MTD"})), Unit::kDay);
  EXPECT_EQ(bucket_unit(kRetail, Unit::kFiscalPeriod, types_named({"FQTD"})), Unit::kFiscalPeriod);
  EXPECT_EQ(bucket_unit(kRetail, Unit::kMonth, types_named({"FYTD"})), Unit::kDay);
}

// The search for a group's next row and the cost per cell both rest on this.
void expect_only_forward(std::span<const Interval> windows) {
  Interval latest{kBeginning, kBeginning};
  for (const Interval& window : windows) {
    ASSERT_TRUE(window.to >= latest.to);
    latest.to = window.to;
    if (window.empty()) continue;
    ASSERT_TRUE(window.from >= latest.from);
    latest.from = window.from;
  }
}

TEST(Windows, OnlyMoveForward) {
  InterruptCheck interrupts;
  const std::vector<PeriodType> types = types_named(type_names());
  for (int unit = 0; unit <= static_cast<int>(Unit::kFiscalYear); ++unit) {
    const Periods grain(kRetail, static_cast<Unit>(unit));
    const OutputPeriods periods{kRetail, grain, grain.of(day_of(CivilDate{2020, 1, 1})),
                                grain.of(day_of(CivilDate{2025, 4, 1})), AsOf{day_of(CivilDate{2024, 12, 30})}};
    for (const bool is_plan : {false, true}) {
      PeriodWindows windows(periods, types, {is_plan});
      for (std::size_t type = 0; type < types.size(); ++type) {
        SCOPED_TRACE(std::string(keyword(grain.unit())) + " " + types[type].name);
        if (!is_finer(types[type], grain.unit())) expect_only_forward(windows.of(type, 0, interrupts));
      }
    }
  }
}

TEST(Windows, OnlyMoveForwardUnderADay) {
  InterruptCheck interrupts;
  const std::vector<PeriodType> types = types_named(type_names());
  const ClockPeriods clock(std::chrono::minutes{20}, with_rules({}, {.local_zone = TimeZone::named("Europe/Berlin")}));
  for (const CivilDate date : {CivilDate{2024, 2, 27}, {2024, 3, 28}, {2024, 4, 28}, {2024, 10, 26}, {2025, 3, 29}}) {
    OutputPeriods periods{kRetail, {kRetail, Unit::kDay}, {0}, {399}, {}, clock, {clock.midnight(day_of(date))}};
    while (periods.starts.size() < periods.size()) periods.starts.push_back(clock.end_of(periods.starts.back()));
    PeriodWindows windows(periods, types, {});
    for (std::size_t type = 0; type < types.size(); ++type) {
      SCOPED_TRACE(clock.spell(periods.starts[0]) + " " + types[type].name);
      if (!types[type].counts_days()) expect_only_forward(windows.of(type, 0, interrupts));
    }
  }
}

}  // namespace
}  // namespace almanac::timeseries
