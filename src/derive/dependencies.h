// One series' readings and windows, and how far each depends on the other. Runs, late readings and retention all ask
// here, so they cannot disagree.
//
// An anchor is a window that holds a reading with a value; filled windows borrow from the anchors on either side.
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

  // What `pick` finds among ever more of the readings with a value before `time`, or from it on.
  std::optional<Instant> search(Instant time, bool backward, const Pick& pick);
  std::optional<Instant> known_before(Instant time);
  std::optional<Instant> known_from(Instant time);
  // The same for each source that is counted by itself, and of their answers the furthest from `time`. A source with
  // no reading on that side has no say.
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
  Interval usable_;
  WindowRange limits_;
  InterruptCheck& interrupts_;
  std::vector<TimedReading> kept_;
  std::vector<std::vector<TimedReading>> sources_;
};

}  // namespace almanac::derive
