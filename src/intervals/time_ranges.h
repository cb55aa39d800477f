// Where in an index a stretch of time can lie, whatever its spelling.
//
// Text sorts by time only while it is padded ISO 8601 with one offset. So a seek does not ask what to read, but what
// it can prove to be irrelevant: text that starts with three digits starts with its year, and one with a padded month
// and day is within a day of that date. All else is read, and parsed like any other row.
//
//   index   5 Jan..  | 2019-.. 2024-03-03 | 2024-03-04 .. 2024-03-06 | 2024-03-07 .. | 2024/..  Mar 5..
//           read     | passed over        | read                     | passed over   | read
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "intervals/interval.h"
#include "values/time_format.h"
#include "values/value.h"

namespace almanac {

// Values from `from` on and below `to`, in SQL's order. NULL leaves that side open.
struct ValueRange {
  OwnedValue from;
  OwnedValue to;

  // " AND column >= ?n AND column < ?m", without the open sides; `first` is n, and m is the next number.
  std::string condition(const std::string& column, std::size_t first) const;
  // Calls bind(number, bound) for each parameter of that condition.
  template <class Bind>
  void each_bound(std::size_t first, const Bind& bind) const {
    if (!from.get().is_null()) bind(static_cast<int>(first), from.get());
    if (!to.get().is_null()) bind(static_cast<int>(first) + 1, to.get());
  }
};

// Can an index on a column of this affinity tell where times of this format lie? `canonical` promises that every time
// was written by TimeWriter.
bool can_seek_times(const TimeFormat& format, Affinity affinity, bool canonical = false);

// Ranges, in order, that hold every readable time in `interval`: one open range unless can_seek_times().
std::vector<ValueRange> ranges_holding(Interval interval, const TimeFormat& format, Affinity affinity,
                                       bool canonical = false);

// Times of one style sort in order of time.
struct TimeStyle {
  char separator;  // between the date and the time; 0 for a number
  std::int32_t offset_seconds;
  bool has_offset;

  bool operator==(const TimeStyle&) const = default;
};

// Nothing for a spelling that does not sort. `time` is what `cell` was read as.
std::optional<TimeStyle> style_of(Value cell, const Time& time);

}  // namespace almanac
