// Chooses the rows of a series that a chart needs. O(n), or O(n log n) for a series that is out of order.
//
//   rows      first | . . least . greatest | . greatest . least . | last
//                   |       stretch        |       stretch        |
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "values/interrupt_check.h"
#include "values/value.h"

namespace almanac {

struct ChartPoint {
  std::int64_t time;  // any integer that orders the times
  Value value;        // a number
  std::uint32_t row;  // in input order
};

// The two ends, and one stretch.
inline constexpr std::int64_t kFewestPoints = 4;

// Sorts one series by time, and appends to `rows` all of it, or else `most` or `most` - 1 of its rows, in that order.
// The stretches have equal numbers of rows. Precondition: `most` is at least kFewestPoints.
void choose_extremes(std::span<ChartPoint> series, std::size_t most, std::vector<std::uint32_t>& rows,
                     InterruptCheck& interrupts);

}  // namespace almanac
