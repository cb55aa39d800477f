#include "calendar/clock_periods.h"

#include <chrono>
#include <utility>

namespace almanac {
namespace {

constexpr Duration kTick{1};
constexpr std::chrono::seconds kSecond{1};

}  // namespace

ClockPeriods::ClockPeriods(Duration length, TimeFormat format) : length_(length), format_(std::move(format)) {
  if (const TimeZone* zone = rules_of(format_).day_zone()) zone_ = *zone;
}

Instant ClockPeriods::floor(Instant instant, Duration offset) const {
  const Duration past = (instant + offset).time_since_epoch() % length_;
  return instant - (past < Duration::zero() ? past + length_ : past);
}

Instant ClockPeriods::change_between(Instant before, Instant after) const {
  const Duration offset = zone_.offset_at(before);
  while (after - before > kTick) {
    const Instant middle = before + (after - before) / 2;
    (zone_.offset_at(middle) == offset ? before : after) = middle;
  }
  return after;
}

bool ClockPeriods::begins_at_change(Instant change) const {
  const Duration offset = zone_.offset_at(change);
  const Instant multiple = floor(change, offset);
  return multiple == change || multiple + offset >= change + zone_.offset_at(change - kTick);
}

Instant ClockPeriods::start_of(Instant instant) const {
  const Duration offset = zone_.offset_at(instant);
  const Instant start = floor(instant, offset);
  if (zone_.offset_at(start) == offset) return start;
  const Instant change = change_between(start, instant);
  return begins_at_change(change) ? change : start_of(change - kTick);
}

Instant ClockPeriods::end_of(Instant instant) const {
  const Duration offset = zone_.offset_at(instant);
  const Instant end = floor(instant, offset) + length_;
  if (zone_.offset_at(end) == offset) return end;
  const Instant change = change_between(instant, end);
  return begins_at_change(change) ? change : end_of(change);
}

Instant ClockPeriods::after(Instant start, std::int64_t count) const {
  if (zone_ == TimeZone()) return start + length_ * count;
  for (; count > 0; --count) start = end_of(start);
  for (; count < 0; ++count) start = start_of(start - kTick);
  return start;
}

std::int64_t ClockPeriods::count_between(Instant start, Instant later, std::int64_t most) const {
  if (later < start) return -count_between(later, start, most);
  if (zone_ == TimeZone()) return (later - start) / length_;
  std::int64_t count = 0;
  for (; start < later && count <= most; ++count) start = end_of(start);
  return count;
}

std::optional<Instant> ClockPeriods::end_of_repeat(Instant instant) const {
  const Interval passes = zone_.repeated_at(instant);
  const bool is_second = !passes.empty() && instant - passes.from >= passes.to - instant;
  return is_second ? std::optional(passes.to) : std::nullopt;
}

std::optional<Instant> ClockPeriods::on_day(Instant start, Day day) const {
  if (end_of_repeat(start)) return std::nullopt;
  const Instant local = zone_.to_local(start) + (day - day_holding(start));
  const Instant reached = zone_.first_reaching(local);
  return zone_.to_local(reached) < local + length_ ? std::optional(start_of(reached)) : std::nullopt;
}

Instant ClockPeriods::as_far_into(Day day, Instant start) const {
  const Instant last = end_of(start) - kTick;
  const Instant furthest = end_of_repeat(last).value_or(last + kTick) + zone_.offset_at(last);
  return end_of(zone_.first_reaching(furthest + (day - day_holding(start))) - kTick);
}

std::string ClockPeriods::spell(Instant instant) const {
  TimeWriter writer;
  if (!rules_of(format_).local_zone) return std::string(writer.timestamp(instant));
  const auto offset = static_cast<std::int32_t>(zone_.offset_at(instant) / kSecond);
  return std::string(writer.local_timestamp({instant, offset}));
}

Instant ClockPeriods::last_of(Instant start) const { return end_of(start) - length_of(precision(), format_.encoding); }

Precision ClockPeriods::precision() const {
  const bool counts_ticks = format_.encoding != TimeEncoding::kText && format_.encoding.unit < CountUnit::kSecond;
  return counts_ticks || length_ % kSecond != Duration::zero() ? Precision::kTick : Precision::kSecond;
}

}  // namespace almanac
