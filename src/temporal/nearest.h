// The row of a key that is nearest to a time, for asof_join. O(log n) per search.
//
//   rows       A        B              C
//   time                     ^
//   backward: B    forward: C    nearest: B
#pragma once

#include <cstdint>
#include <optional>

#include "intervals/timed_rows.h"
#include "values/row_order.h"
#include "values/time_parser.h"

namespace almanac {

// Is `other` at most `distance` before or after `origin`? Months are counted from `origin`.
bool is_within(Instant origin, Instant other, CalendarDuration distance);

struct NearestRule {
  enum class Direction : std::uint8_t { kBackward, kForward, kNearest };
  Direction direction = Direction::kBackward;
  bool inclusive = true;  // does a row at the very time count?
  std::optional<CalendarDuration> tolerance = {};
};

class NearestRows {
 public:
  // Each row has one key date. Of the rows of one key and time, the last in `ties` is kept.
  NearestRows(TimedRows& rows, const RowOrder& ties, NearestRule rule, InterruptCheck& interrupts);

  // kNoRow if there is none.
  std::uint32_t find(std::uint32_t key, Instant time) const;

  const IntervalIndex& index() const { return index_; }

 private:
  NearestRule rule_;
  IntervalIndex index_;
};

}  // namespace almanac
