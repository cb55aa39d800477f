// A length of time that is measured off from an instant: a gap, a tolerance, a least duration.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "values/time_parser.h"
#include "zones/time_zone.h"

namespace almanac {

// Plain numbers may lie further apart than a signed difference can hold.
inline std::uint64_t ticks_between(Instant a, Instant b) {
  const auto count = [](Instant instant) { return static_cast<std::uint64_t>(instant.time_since_epoch().count()); };
  return count(std::max(a, b)) - count(std::min(a, b));
}

struct Distance {
  CalendarDuration length = {};
  std::optional<TimeZone> clock = {};  // whose days and months it counts, so that a day may have 23 or 25 hours

  // kForever if that is past what an Instant holds.
  Instant after(Instant origin) const;
  // Is `other` at most this far before or after `origin`?
  bool spans(Instant origin, Instant other) const {
    if (is_fixed()) return ticks_between(origin, other) <= static_cast<std::uint64_t>(length.fixed.count());
    return other < origin ? measured_off(origin, -1) <= other : other <= measured_off(origin, 1);
  }

 private:
  bool is_fixed() const { return length.months == 0 && !clock; }
  Instant measured_off(Instant origin, int direction) const;
};

}  // namespace almanac
