// The options with which temporal_squash and temporal_split lay periods over intervals: unit, until and a calendar.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "calendar/clock_periods.h"
#include "engine/columns/calendar_options.h"
#include "engine/formulas/parameters.h"
#include "engine/vtab/filtering_operator.h"
#include "temporal/histories.h"

namespace almanac {

inline constexpr std::int32_t kMostCuts = 100'000;

// A calendar's periods or a clock's, as stretches of time.
class CutPeriods {
 public:
  // One of them. Only the member of its kind is set.
  struct CutPeriod {
    Period dated = {};
    Instant start = {};
  };

  CutPeriods(Periods periods, std::optional<Duration> length, const TimeFormat& format);

  CutPeriod holding(Instant instant) const;
  CutPeriod next(CutPeriod period) const;
  // How many come after `first` up to `last`; past kMostCuts, any greater number.
  std::int64_t count_between(CutPeriod first, CutPeriod last) const;

  Bound end(CutPeriod period) const;
  Span span(CutPeriod period) const;
  std::string spell(CutPeriod period) const {
    return clock_ ? clock_->spell(period.start) : dated_.spell(period.dated);
  }
  // The start of its n-th day, or for kLastDayOfPeriod its last instant.
  Instant instant_in(CutPeriod period, std::int64_t day) const;
  // Under a day, a date among the pieces of a row would look like a whole day, so it becomes a timestamp.
  Span written_alike(Span span) const;

  // The value as the `to` of an interval. Today, a month or the name of a calendar's period is included under either
  // bounds. Throws, with no word of the option, if it is none of those and no time.
  Bound until(Value value, Bounds bounds) const;

 private:
  Periods dated_;
  std::optional<ClockPeriods> clock_;
  TimeFormat format_;
};

class PeriodCuts {
 public:
  // Throws unless the options have `unit`.
  PeriodCuts(BindContext& context, const TimeFormat& format);

  bool is_under_a_day() const { return grain_.length.has_value(); }
  bool is_over_a_day() const { return grain_.unit != Unit::kDay; }
  const Parameters& parameters() const { return parameters_; }
  CutPeriods periods(ExecutionContext& context) const {
    return {calendar_.periods(context, grain_.unit), grain_.length, format_};
  }
  // Nothing without the option, or where its parameter is blank.
  std::optional<Bound> until(const CutPeriods& periods, Bounds bounds, const ExecutionContext& context) const;

 private:
  std::optional<Bound> read_until(const CutPeriods& periods, Bounds bounds, Value value) const;

  Grain grain_;
  TimeFormat format_;
  CalendarSource calendar_;
  Parameters parameters_;
  std::optional<Option> until_;
  std::optional<std::size_t> until_parameter_;
};

// An operator that may have the column `period`.
struct PeriodOperator : HistoryOperator, FilteringOperator {
  using HistoryOperator::HistoryOperator;

  void add_period(const PeriodCuts& cuts);
  // Rejects a comparison of the period with a whole date.
  void check_comparisons(std::span<const Filter> comparisons, Diagnostics& diagnostics) const;

  bool takes_filters_on(std::size_t /*column*/) const override { return false; }
  std::optional<std::size_t> period_column() const override {
    return is_over_a_day ? std::optional(period) : std::nullopt;
  }
  void check_again(std::span<const Filter> comparisons, Diagnostics& diagnostics) const override {
    if (diagnostics.rejects()) check_comparisons(comparisons, diagnostics);
  }

  std::size_t period = 0;
  bool is_over_a_day = false;
};

}  // namespace almanac
