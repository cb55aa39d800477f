// Windows for output periods that are not whole periods of a unit: a part of one, or any stretch of time.
//
//                      part: 1 to 10 March     stretch: 1 to 10 March
//   PP                 1 to 10 February        the ten days before
//   SPLY               1 to 10 March, a year earlier
//   YTD                1 January to 10 March
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "timeseries/windows.h"

namespace almanac::timeseries {

class PartWindows {
 public:
  // The start and end of `periods` play no part. With `ends_with_months`, days that end with February take in its 29th
  // in any year.
  PartWindows(OutputPeriods periods, bool is_plan, bool ends_with_months, InterruptCheck& interrupts)
      : periods_(std::move(periods)), is_plan_(is_plan), ends_with_months_(ends_with_months), interrupts_(interrupts) {}

  // One for each part. The parts ascend, and each lies within one period.
  std::vector<DayWindow> of_parts(const PeriodType& type, std::span<const DayWindow> parts) const;
  // A stretch with no end has its to-date types run to `newest`. Throws if the type makes no sense for it.
  DayWindow of_stretch(const PeriodType& type, DayWindow stretch, std::optional<Day> newest) const;

  // The same two under a day, by the clock of `periods`. Those parts must be whole periods of it. A stretch is made of
  // such, and `last` is the start of the one to which its to-date types run.
  std::vector<Interval> of_clock_periods(const PeriodType& type, std::span<const Interval> parts) const;
  Interval of_clock_stretch(const PeriodType& type, Interval stretch, std::optional<Instant> last) const;

 private:
  std::vector<Interval> by_clock(const PeriodType& type, std::vector<Instant> starts) const;
  std::vector<DayWindow> plain(const PeriodType& type, const Periods& grain, DayWindow days, bool with_as_of) const;
  DayWindow of_part(const PeriodType& type, DayWindow part, DayWindow whole) const;
  DayWindow up_to(const PeriodType& type, Day end, bool with_as_of) const;
  DayWindow in_force(const PeriodType& type, DayWindow stretch, std::optional<Day> newest) const;
  Day moved_end(Day end, int months, bool ends_with_month) const;

  OutputPeriods periods_;
  bool is_plan_;
  bool ends_with_months_;
  InterruptCheck& interrupts_;
};

// Does the type or a move count output periods, as PP and R3 do?
bool has_offsets(const PeriodType& type);
// For messages: under PERIOD, that of the first move.
const std::string& name_of(const PeriodType& type);
[[noreturn]] void refuse_within_day(const PeriodType& type);

}  // namespace almanac::timeseries
