#pragma once

#include <algorithm>
#include <cstdint>

#include "values/time.h"

namespace almanac {

inline constexpr Instant kBeginning = Instant::min();
inline constexpr Instant kForever = Instant::max();

// How a written `to` is meant.
enum class Bounds : std::uint8_t { kClosed, kHalfOpen };

// A stretch of time that includes `from` and excludes `to`. The default is all time.
struct Interval {
  Instant from = kBeginning;
  Instant to = kForever;

  bool empty() const { return from >= to; }
  bool contains(Instant instant) const { return from <= instant && instant < to; }
  Interval shared_with(Interval other) const { return {std::max(from, other.from), std::min(to, other.to)}; }
  bool overlaps(Interval other) const { return !shared_with(other).empty(); }
  bool operator==(const Interval&) const = default;
};

}  // namespace almanac
