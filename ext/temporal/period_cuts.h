// The options with which temporal_squash and temporal_split lay periods over intervals: unit, until and a calendar.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/columns/calendar_options.h"
#include "temporal/histories.h"

namespace almanac {

inline constexpr std::int32_t kMostCuts = 100'000;

class PeriodCuts {
 public:
  // Throws unless the options have `unit`.
  PeriodCuts(BindContext& context, const TimeFormat& format);

  Periods periods(ExecutionContext& context) const { return calendar_.periods(context, unit_); }
  // `until` as the `to` of an interval. A month or the name of a period is included under either bounds.
  std::optional<Bound> until(const Periods& periods, Bounds bounds) const;

 private:
  Unit unit_;
  TimeFormat format_;
  CalendarSource calendar_;
  std::optional<Option> until_;
};

// Appends the column `period`.
std::size_t add_period(Schema& schema, std::size_t valid_from);

inline Period period_holding(const Periods& periods, Instant instant, const TimeFormat& format) {
  return periods.of(day_holding(instant, format));
}

}  // namespace almanac
