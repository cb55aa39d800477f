#include "derive/dependencies.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "derive/meter.h"

namespace almanac::derive {
namespace {

constexpr std::int64_t kMostWindowsInGap = 1000;

std::optional<Instant> first_time(Readings readings) {
  return readings.empty() ? std::nullopt : std::optional(readings.front().time());
}

std::optional<Instant> last_time(Readings readings) {
  return readings.empty() ? std::nullopt : std::optional(readings.back().time());
}

}  // namespace

WindowDependencies::WindowDependencies(const ValueRules& rules, WindowSequence& windows, ReadingFeed feed,
                                       Interval usable, WindowRange limits, InterruptCheck& interrupts)
    : rules_(rules),
      windows_(windows),
      feed_(std::move(feed)),
      bounds_(usable),
      usable_(usable.shared_with({kFirstDay - std::chrono::days{1}, kLastDay + std::chrono::days{2}})),
      limits_(limits),
      interrupts_(interrupts) {}

std::optional<Instant> WindowDependencies::search_all(Instant time, bool backward, const Pick& pick) {
  constexpr int kGrowth = 8;
  time = std::clamp(time, std::min(usable_.from, usable_.to), usable_.to);
  for (Duration width = std::min<Duration>(windows_.grid().step(), std::chrono::hours{1});; width *= kGrowth) {
    const Interval part = usable_.shared_with(backward ? Interval{time - width, time} : Interval{time, time + width});
    if (!part.empty()) {
      if (const std::optional<Instant> found = pick(feed_(part))) return found;
    }
    if (backward ? time - width <= usable_.from : time + width >= usable_.to) return std::nullopt;
  }
}

std::optional<Instant> WindowDependencies::search(Instant time, bool backward, const Pick& pick) {
  return search_all(time, backward, [&](Readings all) { return pick(without_blanks(all, kept_)); });
}

std::optional<Instant> WindowDependencies::search_sources(Instant time, bool backward, const Pick& pick) {
  std::optional<Instant> furthest;
  search(time, backward, [&](Readings known) {
    furthest.reset();
    bool all_heard = true;
    for (const Readings own : by_source(known, rules_.has_meters() ? rules_.sources : 1, sources_)) {
      all_heard &= !own.empty();
      if (own.empty()) continue;
      const std::optional<Instant> found = pick(own);
      if (!found) return furthest = std::nullopt;
      if (!furthest || (*found < *furthest) == backward) furthest = found;
    }
    return all_heard ? furthest : std::nullopt;
  });
  return furthest;
}

std::optional<Instant> WindowDependencies::glitch_reach(Instant time, bool backward) {
  const std::size_t count = rules_.most_glitches();
  return search_sources(time, backward, [&](Readings known) -> std::optional<Instant> {
    if (known.size() < count) return std::nullopt;
    return known[backward ? known.size() - count : count - 1].time();
  });
}

std::optional<Instant> WindowDependencies::known_before(Instant time) { return search(time, true, last_time); }

std::optional<Instant> WindowDependencies::known_from(Instant time) { return search(time, false, first_time); }

Interval WindowDependencies::between_neighbours(Interval times) {
  const Instant least = bounds_.from == kBeginning ? times.from : std::min(times.from, bounds_.from);
  const Instant greatest = bounds_.to == kForever ? times.to : std::max(times.to, bounds_.to);
  return {search_all(times.from, true, last_time).value_or(least),
          search_all(times.to, false, first_time).value_or(greatest - kTick) + kTick};
}

std::optional<WindowRange> WindowDependencies::long_gap(Instant before, Instant after) {
  if (after - before <= std::chrono::days{365} || after <= shift(before, {.months = 12})) return std::nullopt;
  const std::int64_t last = windows_.first_reaching(after) - 1;
  if (windows_.at(last).span.from <= before) return std::nullopt;
  const WindowRange empty{windows_.first_starting(before + kTick), last};
  return empty.size() > kMostWindowsInGap ? std::optional(empty) : std::nullopt;
}

std::vector<WindowRange> WindowDependencies::outside_long_gaps(WindowRange range) {
  const Interval span = usable_.shared_with({windows_.at(range.first).span.from, windows_.at(range.last).span.to});
  if (span.empty()) return {range};
  const Readings inside = feed_(span);
  const bool has_empty_edge =
      within(inside, windows_.at(range.first).span).empty() || within(inside, windows_.at(range.last).span).empty();
  Interval around = span;
  if (has_empty_edge) around = between_neighbours(span);
  std::vector<WindowRange> parts;
  Instant before = around.from;
  const auto go_on_to = [&](Instant time) {
    if (const std::optional<WindowRange> gap = long_gap(before, time)) {
      parts.push_back(range.shared_with({range.first, gap->first - 1}));
      range.first = std::max(range.first, gap->last + 1);
    }
    before = time;
  };
  // A long gap reaches past the next year's last reading, so the others need no look.
  for (Readings left = feed_(span); !left.empty();) {
    left = left.subspan(std::max<std::size_t>(count_before(left, before + std::chrono::days{365}), 1) - 1);
    go_on_to(left.front().time());
    left = left.subspan(1);
  }
  go_on_to(around.to - kTick);
  parts.push_back(range);
  std::erase_if(parts, std::mem_fn(&WindowRange::empty));
  return parts;
}

std::optional<std::size_t> WindowDependencies::settled_in(Readings known) const {
  std::size_t latest = 0;
  for (const WindowMeasure& measure : rules_.measures) {
    const std::optional<std::size_t> point = settling_point(known, measure.meter);
    if (!point) return std::nullopt;
    latest = std::max(latest, *point);
  }
  return latest;
}

std::optional<Instant> WindowDependencies::ground_before(Instant time) {
  return search_sources(time, true, [&](Readings known) -> std::optional<Instant> {
    for (std::size_t count = 1; count / 2 < known.size(); count *= 2) {
      const Readings last = known.last(std::min(count, known.size()));
      if (settled_in(last)) return last.front().time();
    }
    return std::nullopt;
  });
}

std::optional<Instant> WindowDependencies::settled_from(Instant time) {
  return search_sources(time, false, [&](Readings known) {
    const std::optional<std::size_t> point = settled_in(known);
    return point ? std::optional(known[*point].time()) : std::nullopt;
  });
}

std::optional<std::int64_t> WindowDependencies::anchor_until(std::int64_t number) {
  while (number >= limits_.first) {
    const std::optional<Instant> reading = known_before(windows_.at(number).span.to);
    if (!reading) break;
    if (windows_.starts_in_order()) number = std::min(number, windows_.first_starting(*reading + kTick));
    const auto is_past = [&](const TimeWindow& window) { return !window.exists || window.span.from > *reading; };
    for (; number >= limits_.first && is_past(windows_.at(number)); --number) interrupts_.poll();
    if (number >= limits_.first && windows_.at(number).span.contains(*reading)) return number;
  }
  return std::nullopt;
}

std::optional<std::int64_t> WindowDependencies::anchor_from(std::int64_t number) {
  for (; number <= limits_.last; ++number) {
    interrupts_.poll();
    const TimeWindow window = windows_.at(number);
    if (!window.exists) continue;
    const std::optional<Instant> reading = known_from(window.span.from);
    if (reading && *reading < window.span.to) return number;
    if (!windows_.starts_in_order()) continue;
    if (!reading) break;
    number = std::max(number, windows_.first_reaching(*reading) - 1);
  }
  return std::nullopt;
}

WindowRange WindowDependencies::touched_by(Interval changed) {
  assert(changed.from != kBeginning && changed.to != kForever);
  // The change may have made a long gap, or broken one.
  if (limits_.first <= limits_.last - kMostWindowsInGap) {
    const Interval around = between_neighbours(changed);
    if (long_gap(around.from, around.to - kTick)) changed = around;
  }
  bool to_the_end = false;
  const bool has_glitches = rules_.most_glitches() > 0;
  const std::optional<Instant> doubted = has_glitches ? glitch_reach(changed.from, true) : changed.from;
  if (rules_.looks_around() || rules_.borrows()) {
    const std::optional<Instant> after = settled_from(changed.to);
    to_the_end = !after;
    changed = {known_before(changed.from).value_or(changed.from), after.value_or(changed.to) + 2 * kTick};
  }
  WindowRange range = limits_;
  if (doubted) range.first = std::max(range.first, windows_.first_reaching(std::min(*doubted, changed.from)));
  if (!to_the_end && windows_.starts_in_order()) {
    range.last = std::min(range.last, windows_.first_starting(changed.to) - 1);
  }
  for (; !to_the_end && !range.empty() && windows_.at(range.last).span.from >= changed.to; --range.last)
    interrupts_.poll();
  if (!rules_.borrows()) return range;
  return {anchor_until(std::min(range.first - 1, limits_.last)).value_or(limits_.first - 1) + 1,
          anchor_from(std::max(range.last + 1, limits_.first)).value_or(limits_.last + 1) - 1};
}

WindowRange WindowDependencies::with_anchors(WindowRange range) {
  if (rules_.borrows()) range.first = anchor_until(range.first).value_or(range.first);
  if (rules_.has_fill(FillKind::kLinear)) range.last = anchor_from(range.last).value_or(range.last);
  return range;
}

Readings WindowDependencies::readings_for(WindowRange range) {
  Interval span{windows_.at(range.first).span.from, windows_.at(range.last).span.to};
  for (std::int64_t number = range.first; number <= range.last && !windows_.starts_in_order(); ++number) {
    interrupts_.poll();
    span.from = std::min(span.from, windows_.at(number).span.from);
  }
  if (rules_.looks_around()) {
    const std::optional<Instant> last = rules_.most_glitches() > 0 ? glitch_reach(span.to, false) : known_from(span.to);
    span = {ground_before(span.from).value_or(kBeginning), last ? *last + kTick : kForever};
  }
  span = span.shared_with(usable_);
  if (span.empty()) return {};
  if (!rules_.filters) return feed_(span);
  return without(feed_(span), kept_,
                 [](const TimedReading& reading) { return reading.kind() == TimedReading::Kind::kFiltered; });
}

Instant WindowDependencies::needed_after(std::int64_t number) {
  Instant from = windows_.earliest_from(number + 1);
  if (rules_.borrows()) {
    const std::optional<std::int64_t> anchor = anchor_until(number);
    if (!anchor) return kBeginning;
    from = std::min(from, windows_.at(*anchor).span.from);
  }
  return rules_.looks_around() ? ground_before(from).value_or(kBeginning) : from;
}

std::optional<std::int64_t> WindowDependencies::first_intact() {
  Instant from = usable_.from;
  if (rules_.looks_around()) {
    const std::optional<Instant> settled = settled_from(from);
    if (!settled) return std::nullopt;
    from = *settled + kTick;
  }
  std::int64_t number = windows_.first_starting(from);
  for (std::int64_t later = number; later <= limits_.last && !windows_.starts_in_order(); ++later) {
    interrupts_.poll();
    if (windows_.at(later).span.from < from) number = later + 1;
  }
  return rules_.borrows() ? anchor_from(number) : number;
}

}  // namespace almanac::derive
