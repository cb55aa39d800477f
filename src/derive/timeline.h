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
#include "derive/recipe.h"
#include "derive/windows.h"
#include "values/interrupt_check.h"

namespace almanac::derive {

// Gives the readings in an interval. They last until the next call.
using Feed = std::function<Readings(Interval)>;

// `readings` without its blanks; kept in `storage` if there are any.
Readings without_blanks(Readings readings, std::vector<Reading>& storage);

class Timeline {
 public:
  // Readings outside `usable` are never looked at, nor are windows outside `limits`.
  Timeline(const Recipe& recipe, Windows& windows, Feed feed, Interval usable, Range limits,
           InterruptCheck& interrupts);

  // The windows that may change when readings in `changed` do. Precondition: both of its edges are real times.
  Range touched_by(Interval changed);
  // `range`, widened to the anchors that it borrows from.
  Range with_anchors(Range range);
  // The readings that the windows of `range` are computed from.
  Readings readings_for(Range range);

  // The earliest reading that a window after `number` can depend on. kBeginning if that reaches past the first.
  Instant needed_after(std::int64_t number);
  // The first window that depends on nothing before `usable`.
  std::optional<std::int64_t> first_intact();

  const Recipe& recipe() const { return recipe_; }
  Windows& windows() const { return windows_; }
  InterruptCheck& interrupts() const { return interrupts_; }
  Interval usable() const { return usable_; }

 private:
  using Pick = std::function<std::optional<Instant>(Readings known)>;

  // What `pick` finds among ever more of the readings with a value before `time`, or from it on.
  std::optional<Instant> search(Instant time, bool backward, const Pick& pick);
  std::optional<Instant> known_before(Instant time);
  std::optional<Instant> known_from(Instant time);
  // The reading from which all that was before `time` is accounted for, and the one by which all before it is
  // forgotten.
  std::optional<Instant> ground_before(Instant time);
  std::optional<Instant> settled_from(Instant time);
  std::optional<std::size_t> settled_in(Readings known) const;
  std::optional<std::int64_t> anchor_until(std::int64_t number);
  std::optional<std::int64_t> anchor_from(std::int64_t number);

  const Recipe& recipe_;
  Windows& windows_;
  Feed feed_;
  Interval usable_;
  Range limits_;
  InterruptCheck& interrupts_;
  std::vector<Reading> known_;
};

}  // namespace almanac::derive
