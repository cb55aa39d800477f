// From period types to stretches of time.
//
// The input is summarised by the longest unit at whose edges every window begins and ends. That is the output's own
// unit unless some span cuts across it, as months do across weeks. So windows are exact on any mix of calendars.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "calendar/calendar.h"
#include "calendar/clock_periods.h"
#include "timeseries/bucket.h"
#include "timeseries/period_type.h"
#include "values/interrupt_check.h"

namespace almanac::timeseries {

Unit bucket_unit(const Calendar& calendar, Unit grain, std::span<const PeriodType> types);

// The units longer than a month that a name may stand for in a report by `grain`, and a fiscal report's periods. The
// years are those that `grain` is numbered in.
std::vector<Periods> longer_units(const Calendar& calendar, Unit grain);

inline constexpr Interval kNoTime{Instant{}, Instant{}};

// The last day that a report counts.
struct AsOf {
  Day day;
  bool whole_month = false;  // it ends a month that counts whole in every year, 29 February included
};

struct OutputPeriods {
  Calendar calendar;
  Periods grain;
  Period start{1};  // both included
  Period end{0};
  std::optional<AsOf> as_of = {};
  // For a unit under a day. The grain is then the day, and a Period is a position among the starts.
  std::optional<ClockPeriods> clock = {};
  std::vector<Instant> starts = {};

  Instant start_of(Period period) const { return starts[static_cast<std::size_t>(period.index)]; }
  // In a report by a day or more, that of UTC stands for it.
  Instant midnight(Day day) const { return clock ? clock->midnight(day) : day; }
  std::size_t size() const { return end < start ? 0 : static_cast<std::size_t>(end - start) + 1; }
};

// The days before which as_of ends the windows that look back a year or a span, in order.
std::vector<Day> as_of_cuts(const OutputPeriods& periods, std::span<const PeriodType> types);

// Each type's windows over one input for every output period, worked out once for all groups. Leaving out the rows
// after as_of is the caller's part, except in a plan.
class PeriodWindows {
 public:
  struct InputTraits {
    bool is_plan = false;                    // as_of cuts only the to-date types of the period that holds it
    std::optional<Instant> whole_from = {};  // windows that begin before this are left empty
    bool holds_intervals = false;            // a window is its last day or clock period, up to as_of
  };

  PeriodWindows(OutputPeriods periods, std::span<const PeriodType> types, InputTraits input)
      : periods_(std::move(periods)), types_(types), input_(input) {}

  std::span<const PeriodType> types() const { return types_; }

  // One per output period. `to` never falls, nor does `from` among the windows that are not empty. `fiscal_end` counts
  // for a type with a fiscal end column; 0 there gives empty windows.
  std::span<const Interval> of(std::size_t type, int fiscal_end, InterruptCheck& interrupts);
  // Gives a type these windows in the place of its own.
  void set(std::size_t type, std::vector<Interval> windows) { known_[{type, 12}] = finished(std::move(windows)); }
  // These two go by the days that every window meets, under any fiscal end. The first holds them all.
  DayWindow reach(InterruptCheck& interrupts);
  void for_each(InterruptCheck& interrupts, const std::function<void(DayWindow)>& visit);

 private:
  std::vector<Interval> finished(std::vector<Interval> windows) const;
  std::vector<Interval> under_a_day(const PeriodType& type, int fiscal_end, InterruptCheck& interrupts) const;

  OutputPeriods periods_;
  std::span<const PeriodType> types_;
  InputTraits input_;
  std::map<std::pair<std::size_t, int>, std::vector<Interval>> known_;
};

}  // namespace almanac::timeseries
