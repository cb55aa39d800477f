// The row of a key that is nearest to a time, for asof_join. O(log n) per search.
//
//   rows       A        B              C
//   time                     ^
//   backward: B    forward: C    nearest: B
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "intervals/distance.h"
#include "intervals/timed_rows.h"
#include "values/row_order.h"

namespace almanac {

struct NearestRule {
  enum class Direction : std::uint8_t { kBackward, kForward, kNearest };
  Direction direction = Direction::kBackward;
  bool inclusive = true;  // does a row at the very time count?
  std::optional<Distance> tolerance = {};
};

// A time with its digits past the microsecond.
struct FineTime {
  Instant instant;
  std::uint16_t nanoseconds = 0;
  auto operator<=>(const FineTime&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the implied 0
};

class NearestRows {
 public:
  // Each row has one key date. `nanoseconds` is by row, and may stop before rows that have none. Of the rows of one key
  // and time, the last in `ties` is kept.
  NearestRows(TimedRows& rows, std::span<const std::uint16_t> nanoseconds, const RowOrder& ties, NearestRule rule,
              InterruptCheck& interrupts);

  // kNoRow if there is none.
  std::uint32_t find(std::uint32_t key, FineTime time) const;

  const IntervalIndex& index() const { return index_; }

 private:
  struct FineRow {
    std::uint32_t row;
    std::uint16_t nanoseconds;
  };

  FineRow fine(const IntervalEntry& entry) const { return fine_.empty() ? FineRow{entry.row, 0} : fine_[entry.row]; }
  FineTime time_of(const IntervalEntry& entry) const { return {entry.interval.from, fine(entry).nanoseconds}; }
  bool is_tolerated(FineTime time, FineTime other) const;

  NearestRule rule_;
  IntervalIndex index_;
  // The index orders one microsecond's entries by `row`. So where there are nanoseconds, that is a place in this list.
  std::vector<FineRow> fine_;
};

}  // namespace almanac
