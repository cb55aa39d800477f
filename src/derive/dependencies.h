// One series' readings and windows, and how far each depends on the other. Runs, late readings and retention all ask
// here, so they cannot disagree.
//
// An anchor is a window that holds a reading with a value; filled windows borrow from the anchors on either side.
// A long gap is over a year, and over 1,000 windows, between one reading and the next. Its windows get no rows.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "derive/reading.h"
#include "derive/value_rules.h"
#include "derive/windows.h"
#include "values/interrupt_check.h"

namespace almanac::derive {

// Gives the readings in an interval. They last until the next call.
using ReadingFeed = std::function<Readings(Interval)>;

class WindowDependencies {
 public:
  // Readings outside `usable` are never looked at, nor are windows outside `limits`.
  WindowDependencies(const ValueRules& rules, WindowSequence& windows, ReadingFeed feed, Interval usable,
                     WindowRange limits, InterruptCheck& interrupts);

  // The windows that may change when readings in `changed` do. Precondition: both of its edges are real times.
  WindowRange touched_by(Interval changed);
  // The parts of `range` that lie in no long gap, in order.
  std::vector<WindowRange> outside_long_gaps(WindowRange range);
  // `range`, widened to the anchors that it borrows from.
  WindowRange with_anchors(WindowRange range);
  // The readings that the windows of `range` are computed from. They last until the next call.
  Readings readings_for(WindowRange range);

  // The earliest reading that a window after `number` can depend on. kBeginning if that reaches past the first.
  Instant needed_after(std::int64_t number);
  // The first window that depends on nothing before `usable`.
  std::optional<std::int64_t> first_intact();

  const ValueRules& rules() const { return rules_; }
  WindowSequence& windows() const { return windows_; }
  InterruptCheck& interrupts() const { return interrupts_; }
  Interval usable() const { return usable_; }

 private:
  using Pick = std::function<std::optional<Instant>(Readings known)>;

  // What `pick` finds among ever more of the readings before `time`, or from it on.
  std::optional<Instant> search_all(Instant time, bool backward, const Pick& pick);
  // The same among those with a value.
  std::optional<Instant> search(Instant time, bool backward, const Pick& pick);
  std::optional<Instant> known_before(Instant time);
  std::optional<Instant> known_from(Instant time);
  // From the last reading before `times` to the first one after, with a value or not. Where there is none, the edge of
  // the usable time stands in, or if that side is open, the edge of `times`.
  Interval between_neighbours(Interval times);
  // The windows between readings at these two times, if they are a long gap.
  std::optional<WindowRange> long_gap(Instant before, Instant after);
  // As search(), for each source that is counted by itself, and of their answers the furthest from `time`. A source
  // with no reading on that side has no say.
  std::optional<Instant> search_sources(Instant time, bool backward, const Pick& pick);
  // The reading from which all that was before `time` is accounted for, and the one by which all before it is
  // forgotten.
  std::optional<Instant> ground_before(Instant time);
  std::optional<Instant> settled_from(Instant time);
  std::optional<std::size_t> settled_in(Readings known) const;
  // The furthest reading that is near enough to `time` for one to make a glitch of the other.
  std::optional<Instant> glitch_reach(Instant time, bool backward);
  std::optional<std::int64_t> anchor_until(std::int64_t number);
  std::optional<std::int64_t> anchor_from(std::int64_t number);

  const ValueRules& rules_;
  WindowSequence& windows_;
  ReadingFeed feed_;
  Interval bounds_;  // as given
  Interval usable_;  // the same, within the calendar
  WindowRange limits_;
  InterruptCheck& interrupts_;
  std::vector<TimedReading> kept_;
  std::vector<std::vector<TimedReading>> sources_;
};

}  // namespace almanac::derive
