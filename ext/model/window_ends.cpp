#include "model/window_ends.h"

#include <algorithm>
#include <utility>

namespace almanac::model {
namespace {

bool is_open(Instant bound) { return bound == kBeginning || bound == kForever; }

FactTime time_at(Instant instant, const TimeFormat& zone) {
  const Day day = instant == kForever - Duration{1} ? kLastDay : day_holding(instant, zone);
  return {KeyDates::at(instant), {day, day + kOneDay}, &zone};
}

}  // namespace

WindowEnds::WindowEnds(std::vector<Instant> last_periods, std::optional<Duration> clock, TimeFormat format,
                       bool is_closed)
    : last_periods_(std::move(last_periods)), clock_(clock), format_(std::move(format)), is_closed_(is_closed) {}

Interval WindowEnds::in_zone(const Span& span, const TimeFormat& zone) const {
  if (rules_of(zone).local_zone == rules_of(format_).local_zone) return span.interval();
  const auto moved = [&](const Bound& bound) {
    const bool is_date = bound.precision <= Precision::kDay && !is_open(bound.instant());
    return is_date ? midnight(day_holding(bound.at, format_), zone) : bound.instant();
  };
  return {moved(span.from), moved(span.to)};
}

std::span<const FactTime> WindowEnds::within(const Span& span, const TimeFormat& zone) {
  const auto [entry, is_new] = ends_.try_emplace(&zone);
  std::vector<FactTime>& ends = entry->second;
  for (std::size_t i = 0; is_new && i < last_periods_.size(); ++i) {
    const Day day = day_of(last_periods_[i]);
    const Instant end_of_day = day == kLastDay ? kForever : midnight(day + kOneDay, zone);
    ends.push_back(
        time_at((clock_ ? ClockPeriods(*clock_, zone).end_of(last_periods_[i]) : end_of_day) - Duration{1}, zone));
  }
  const auto first_from = [&](Instant bound) {
    return std::ranges::lower_bound(ends, bound, {}, [](const FactTime& end) { return end.dates.first; });
  };
  const Interval valid = in_zone(span, zone);
  return {first_from(valid.from), first_from(std::max(valid.from, valid.to))};
}

std::vector<FactTime> WindowEnds::bounds_of(const Span& span, const TimeFormat& zone) const {
  const Interval valid = in_zone(span, zone);
  std::vector<FactTime> bounds;
  if (!is_open(valid.from)) bounds.push_back(time_at(valid.from, zone));
  if (!is_open(valid.to)) bounds.push_back(time_at(is_closed_ ? valid.to - Duration{1} : valid.to, zone));
  return bounds;
}

}  // namespace almanac::model
