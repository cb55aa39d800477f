// Finds the episodes in the rows of each series. O(n), or O(n log n) for a series that is out of order.
//
//   rows       .  +  +  ?  +  -  .  +  +                    +
//   episodes      |-----------|     |--+-max_gap-|          |-max_gap-|
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "intervals/distance.h"
#include "intervals/span.h"
#include "values/interrupt_check.h"

namespace almanac {

struct EpisodeRow {
  // A row's signal is one of these, or else the number of its state. That starts an episode, unless one of that state
  // is under way.
  static constexpr std::uint32_t kEnds = UINT32_MAX;
  static constexpr std::uint32_t kCarriesOn = UINT32_MAX - 1;

  Instant time;
  std::uint32_t number;  // in input order
  std::uint32_t series;
  std::uint32_t signal;
  std::uint16_t nanoseconds = 0;
  Precision precision = Precision::kDay;

  Bound bound() const { return {time, precision}; }
};

struct EpisodeRules {
  std::optional<Distance> max_gap = {};
  Distance min_duration = {};
  std::optional<Distance> max_duration = {};  // above zero
  Instant horizon = kForever;   // an episode that no row ends, and that would end here or later stays open
  bool any_row_starts = false;  // rows that have no episode to carry on make one of their own
};

struct Episode {
  std::span<const EpisodeRow> rows;  // never empty
  Bound to;
  Instant settled;      // no row from this time on can change it; kForever while it is under way
  bool is_long_enough;  // to be in the result

  Instant from() const { return rows.front().time; }
};

// Puts rows in the order of their series, then their time, then their number.
void sort_episode_rows(std::vector<EpisodeRow>& rows, InterruptCheck& interrupts);

// Takes the next episode, and all before it, from the front of the sorted `rows`.
std::optional<Episode> take_episode(std::span<const EpisodeRow>& rows, const EpisodeRules& rules,
                                    InterruptCheck& interrupts);

}  // namespace almanac
