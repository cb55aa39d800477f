#include "derive/timeline.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "derive/counter.h"

namespace almanac::derive {

Readings without_blanks(Readings readings, std::vector<Reading>& storage) {
  const auto is_blank = [](const Reading& reading) { return reading.is_blank(); };
  if (std::ranges::none_of(readings, is_blank)) return readings;
  storage.clear();
  std::ranges::remove_copy_if(readings, std::back_inserter(storage), is_blank);
  return storage;
}

Timeline::Timeline(const Recipe& recipe, Windows& windows, Feed feed, Interval usable, Range limits,
                   InterruptCheck& interrupts)
    : recipe_(recipe),
      windows_(windows),
      feed_(std::move(feed)),
      usable_(usable.shared_with({kFirstDay - std::chrono::days{1}, kLastDay + std::chrono::days{2}})),
      limits_(limits),
      interrupts_(interrupts) {}

std::optional<Instant> Timeline::search(Instant time, bool backward, const Pick& pick) {
  constexpr int kGrowth = 8;
  time = std::clamp(time, std::min(usable_.from, usable_.to), usable_.to);
  for (Duration width = std::min<Duration>(windows_.grid().step(), std::chrono::hours{1});; width *= kGrowth) {
    const Interval part = usable_.shared_with(backward ? Interval{time - width, time} : Interval{time, time + width});
    if (!part.empty()) {
      if (const std::optional<Instant> found = pick(without_blanks(feed_(part), known_))) return found;
    }
    if (backward ? time - width <= usable_.from : time + width >= usable_.to) return std::nullopt;
  }
}

std::optional<Instant> Timeline::known_before(Instant time) {
  return search(time, true,
                [](Readings known) { return known.empty() ? std::nullopt : std::optional(known.back().time()); });
}

std::optional<Instant> Timeline::known_from(Instant time) {
  return search(time, false,
                [](Readings known) { return known.empty() ? std::nullopt : std::optional(known.front().time()); });
}

std::optional<std::size_t> Timeline::settled_in(Readings known) const {
  if (known.empty()) return std::nullopt;
  std::size_t latest = 0;
  for (const Measure& measure : recipe_.measures) {
    const std::optional<std::size_t> point = settling_point(known, measure.dip);
    if (!point) return std::nullopt;
    latest = std::max(latest, *point);
  }
  return latest;
}

std::optional<Instant> Timeline::ground_before(Instant time) {
  return search(time, true, [&](Readings known) -> std::optional<Instant> {
    for (std::size_t count = 1; count / 2 < known.size(); count *= 2) {
      const Readings last = known.last(std::min(count, known.size()));
      if (settled_in(last)) return last.front().time();
    }
    return std::nullopt;
  });
}

std::optional<Instant> Timeline::settled_from(Instant time) {
  return search(time, false, [&](Readings known) {
    const std::optional<std::size_t> point = settled_in(known);
    return point ? std::optional(known[*point].time()) : std::nullopt;
  });
}

std::optional<std::int64_t> Timeline::anchor_until(std::int64_t number) {
  while (number >= limits_.first) {
    const std::optional<Instant> reading = known_before(windows_.at(number).span.to);
    if (!reading) break;
    if (windows_.starts_in_order()) number = std::min(number, windows_.first_starting(*reading + kTick));
    for (; number >= limits_.first && windows_.at(number).span.from > *reading; --number) interrupts_.poll();
    if (number >= limits_.first && windows_.at(number).span.contains(*reading)) return number;
  }
  return std::nullopt;
}

std::optional<std::int64_t> Timeline::anchor_from(std::int64_t number) {
  for (; number <= limits_.last; ++number) {
    interrupts_.poll();
    const Interval span = windows_.at(number).span;
    const std::optional<Instant> reading = known_from(span.from);
    if (reading && *reading < span.to) return number;
    if (!windows_.starts_in_order()) continue;
    if (!reading) break;
    number = std::max(number, windows_.first_reaching(*reading) - 1);
  }
  return std::nullopt;
}

Range Timeline::touched_by(Interval changed) {
  bool to_the_end = false;
  if (recipe_.looks_around() || recipe_.borrows()) {
    const std::optional<Instant> after = settled_from(changed.to);
    to_the_end = !after;
    changed = {known_before(changed.from).value_or(changed.from), after.value_or(changed.to) + 2 * kTick};
  }
  Range range{std::max(limits_.first, windows_.first_reaching(changed.from)), limits_.last};
  if (!to_the_end && windows_.starts_in_order()) {
    range.last = std::min(range.last, windows_.first_starting(changed.to) - 1);
  }
  for (; !to_the_end && !range.empty() && windows_.at(range.last).span.from >= changed.to; --range.last)
    interrupts_.poll();
  if (!recipe_.borrows()) return range;
  return {anchor_until(std::min(range.first - 1, limits_.last)).value_or(limits_.first - 1) + 1,
          anchor_from(std::max(range.last + 1, limits_.first)).value_or(limits_.last + 1) - 1};
}

Range Timeline::with_anchors(Range range) {
  if (recipe_.borrows()) range.first = anchor_until(range.first).value_or(range.first);
  if (recipe_.fill == Fill::kLinear) range.last = anchor_from(range.last).value_or(range.last);
  return range;
}

Readings Timeline::readings_for(Range range) {
  Interval span{windows_.at(range.first).span.from, windows_.at(range.last).span.to};
  for (std::int64_t number = range.first; number <= range.last && !windows_.starts_in_order(); ++number) {
    interrupts_.poll();
    span.from = std::min(span.from, windows_.at(number).span.from);
  }
  if (recipe_.looks_around()) {
    span = {ground_before(span.from).value_or(kBeginning), known_from(span.to).value_or(span.to) + kTick};
  }
  span = span.shared_with(usable_);
  return span.empty() ? Readings{} : feed_(span);
}

Instant Timeline::needed_after(std::int64_t number) {
  Instant from = windows_.earliest_from(number + 1);
  if (recipe_.borrows()) {
    const std::optional<std::int64_t> anchor = anchor_until(number);
    if (!anchor) return kBeginning;
    from = std::min(from, windows_.at(*anchor).span.from);
  }
  return recipe_.looks_around() ? ground_before(from).value_or(kBeginning) : from;
}

std::optional<std::int64_t> Timeline::first_intact() {
  Instant from = usable_.from;
  if (recipe_.looks_around()) {
    const std::optional<Instant> settled = settled_from(from);
    if (!settled) return std::nullopt;
    from = *settled + kTick;
  }
  std::int64_t number = windows_.first_starting(from);
  for (std::int64_t later = number; later <= limits_.last && !windows_.starts_in_order(); ++later) {
    interrupts_.poll();
    if (windows_.at(later).span.from < from) number = later + 1;
  }
  return recipe_.borrows() ? anchor_from(number) : number;
}

}  // namespace almanac::derive
