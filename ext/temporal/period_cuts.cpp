#include "temporal/period_cuts.h"

#include <algorithm>
#include <utility>

#include "engine/vtab/compared_dates.h"
#include "temporal/input_times.h"
#include "values/text.h"

namespace almanac {

CutPeriods::CutPeriods(Periods periods, std::optional<Duration> length, const TimeFormat& format)
    : dated_(std::move(periods)), format_(format) {
  if (length) clock_.emplace(*length, format);
}

CutPeriods::CutPeriod CutPeriods::holding(Instant instant) const {
  if (clock_) return {.start = clock_->start_of(instant)};
  return {dated_.of(day_holding(instant, format_))};
}

CutPeriods::CutPeriod CutPeriods::next(CutPeriod period) const {
  return clock_ ? CutPeriod{.start = clock_->end_of(period.start)} : CutPeriod{period.dated + 1};
}

std::int64_t CutPeriods::count_between(CutPeriod first, CutPeriod last) const {
  return clock_ ? clock_->count_between(first.start, last.start, kMostCuts) : last.dated - first.dated;
}

Bound CutPeriods::end(CutPeriod period) const {
  if (clock_) return {clock_->end_of(period.start), clock_->precision()};
  return {midnight(dated_.first_day(period.dated + 1), format_)};
}

Span CutPeriods::span(CutPeriod period) const {
  return clock_ ? Span{{period.start, clock_->precision()}, end(period)} : span_of(dated_, period.dated, format_);
}

Instant CutPeriods::instant_in(CutPeriod period, std::int64_t day) const {
  if (day == kLastDayOfPeriod) return end(period).at - Duration{1};
  return clock_ ? period.start : midnight(dated_.nth_day(period.dated, day), format_);
}

Span CutPeriods::written_alike(Span span) const {
  if (!clock_) return span;
  for (Bound* bound : {&span.from, &span.to}) bound->precision = std::max(bound->precision, Precision::kSecond);
  return span;
}

Bound CutPeriods::until(Value value, Bounds bounds) const {
  if (value.is_text() && same_name(trim(value.bytes()), "today"))
    return {midnight(today(format_) + std::chrono::days{1}, format_)};
  const ParsedTime parsed = parse_time(value, format_, Months::kAllowed);
  const bool is_time = parsed.outcome == Outcome::kOk;
  if (is_time && parsed.time.precision != Precision::kMonth) return to_bound(parsed.time, bounds, format_);
  if (const std::optional<Period> named = dated_.read_name(value)) return span_of(dated_, *named, format_).to;
  if (is_time) return {end_of(parsed.time, format_)};
  throw Error("is neither a time nor " + dated_.expected() + ", nor today; " + dated_.advice(value, format_));
}

PeriodCuts::PeriodCuts(BindContext& context, const TimeFormat& format)
    : grain_(grain_of(context.options().required("unit"))),
      format_(format),
      calendar_(context.options(), context, format),
      parameters_(context.options()) {
  if (format.encoding == TimeEncoding::kNumber) {
    context.options().required("unit").fail("needs dates, and time_format=number gives plain numbers; use dates");
  }
  const Option* until = context.options().find("until");
  if (until == nullptr) return;
  until_ = *until;
  until_parameter_ = parameters_.named_by(*until);
  if (calendar_.has_table()) return;
  read_until({Periods(calendar_.rules(), grain_.unit), grain_.length, format_}, Bounds::kClosed,
             until_parameter_ ? parameters_.default_value(*until_parameter_) : until_->value().get());
}

std::optional<Bound> PeriodCuts::until(const CutPeriods& periods, Bounds bounds,
                                       const ExecutionContext& context) const {
  if (!until_) return std::nullopt;
  return read_until(periods, bounds,
                    until_parameter_ ? parameters_.value(*until_parameter_, context) : until_->value().get());
}

std::optional<Bound> PeriodCuts::read_until(const CutPeriods& periods, Bounds bounds, Value value) const {
  if (until_parameter_ && value.is_blank()) return std::nullopt;
  try {
    const Bound end = periods.until(value, bounds);
    if (end.instant() > Instant{kLastDay}) throw Error("is in the year 9999, which is no end; give an earlier one");
    return end;
  } catch (const Error& error) {
    until_->fail((until_parameter_ ? "its value " + describe(value) + " " : "") + error.what());
  }
}

void PeriodOperator::add_period(const PeriodCuts& cuts) {
  period = schema_.add({.name = "period", .type = "TEXT", .sources = schema_.columns[valid_from()].sources});
  is_over_a_day = cuts.is_over_a_day();
}

void PeriodOperator::check_comparisons(std::span<const Filter> comparisons, Diagnostics& diagnostics) const {
  if (is_over_a_day)
    reject_whole_dates(comparisons, period, "period", interval.format(), "use valid_from or valid_on", diagnostics);
}

}  // namespace almanac
