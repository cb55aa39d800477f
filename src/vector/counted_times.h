// Vectors of times that can be read by arithmetic alone.
#pragma once

#include <cstdint>
#include <optional>

#include "values/time.h"
#include "vector/vector.h"

namespace almanac {

// What parse_time() makes of each of a vector's numbers(), none of which is unreadable. Their clock is UTC.
struct CountedTimes {
  // For ISO text, and for Unix seconds and milliseconds, where no option bears on them.
  static std::optional<CountedTimes> of(const Vector& cells, const TimeFormat& format);

  Time time(std::int64_t count) const {
    Time time = epoch;
    time.instant += count * unit;
    return time;
  }

  Time epoch;
  Duration unit;
};

}  // namespace almanac
