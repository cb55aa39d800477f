// From period types to days, and from days to buckets.
//
// The input is summed per bucket: the longest unit at whose edges every window begins and ends. That is the output's
// own unit unless some span cuts across it, as months do across weeks. So windows are exact on any mix of calendars.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "calendar/calendar.h"
#include "timeseries/period_type.h"
#include "values/interrupt_check.h"

namespace almanac::timeseries {

Unit bucket_unit(const Calendar& calendar, Unit grain, std::span<const PeriodType> types);

// Buckets, from `from` up to but not including `to`.
struct Window {
  Period from;
  Period to;

  bool empty() const { return from >= to; }
};

// What a report's windows depend on, beside their types.
struct Frame {
  Calendar calendar;
  Periods grain;
  Periods buckets;
  Period start;  // the output periods, both included
  Period end;
  std::optional<Day> as_of = {};
  std::optional<Day> whole_from = {};  // windows that begin before this day are left empty
  bool as_of_month = false;            // as_of ends a month that counts whole in every year, 29 February included

  std::size_t size() const { return end < start ? 0 : static_cast<std::size_t>(end - start) + 1; }
};

// Each type's windows for every output period, worked out once for all groups.
class Windows {
 public:
  Windows(Frame frame, std::span<const PeriodType> types) : frame_(std::move(frame)), types_(types) {}

  const Frame& frame() const { return frame_; }
  std::span<const PeriodType> types() const { return types_; }

  // One per output period. `to` never falls, nor does `from` among the windows that are not empty. `fiscal_end` counts
  // for a type with a fiscal end column; 0 there gives empty windows.
  std::span<const Window> of(std::size_t type, int fiscal_end, InterruptCheck& interrupts);
  // Holds every window, under any fiscal end.
  Window reach(InterruptCheck& interrupts);
  // The days before which as_of ends the windows of earlier years, in order.
  std::vector<Day> cuts() const;

 private:
  Frame frame_;
  std::span<const PeriodType> types_;
  std::map<std::pair<std::size_t, int>, std::vector<Window>> known_;
};

}  // namespace almanac::timeseries
