// Stretches of whole days.
#pragma once

#include <algorithm>
#include <chrono>

#include "values/time.h"

namespace almanac {

inline constexpr std::chrono::days kOneDay{1};

// The days from `from` up to but not including `to`.
struct DayWindow {
  Day from;
  Day to;

  bool empty() const { return from >= to; }
  bool contains(Day day) const { return from <= day && day < to; }
  bool meets(DayWindow other) const { return other.from < to && from < other.to; }
  DayWindow shared_with(DayWindow other) const { return {std::max(from, other.from), std::min(to, other.to)}; }
  // Grows to hold `other` too.
  void cover(DayWindow other) {
    if (!other.empty()) *this = empty() ? other : DayWindow{std::min(from, other.from), std::max(to, other.to)};
  }
  bool operator==(const DayWindow&) const = default;
};

inline constexpr DayWindow kAllDays{kFirstDay, kLastDay + kOneDay};

}  // namespace almanac
