// The windows of a report by a unit under a day. A type that goes by weeks, months or years has the days that it has in
// a report by day, up to the period's time of the clock.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "calendar/clock_periods.h"
#include "timeseries/bucket.h"
#include "timeseries/period_type.h"

namespace almanac::timeseries {

// For one type, after its moves. Quick where each period follows the one before.
class ClockWindowRule {
 public:
  // A type's window for a day, in a report by day with no as_of.
  using DayRule = std::function<std::optional<DayWindow>(Day)>;
  using DayRuleOf = std::function<DayRule(const PeriodType&)>;

  // `clock` must outlive this object.
  ClockWindowRule(const ClockPeriods& clock, const PeriodType& type, const DayRuleOf& day_rule_of);

  // For the period that begins at `start`. Nothing for one that would begin before `whole_from`.
  std::optional<Interval> window(Instant start, std::optional<Instant> whole_from);

 private:
  std::vector<std::function<std::optional<Instant>(Instant)>> steps_;  // each from one period to another
  std::function<std::optional<Interval>(Instant)> last_;
  bool is_inception_;
};

}  // namespace almanac::timeseries
