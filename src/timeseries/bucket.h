// The stretches of days by which an input is summarised.
#pragma once

#include <cassert>
#include <chrono>
#include <cstdint>

#include "calendar/day_window.h"
#include "values/time.h"

namespace almanac::timeseries {

// Rows share a bucket if no window can part them. A bucket counts as its first day, and is one day long, but for rows
// that name a longer period where that matters: in a plan, and in a report with as_of.
struct Bucket {
  static constexpr std::uint32_t kMostDays = 1024;

  // Orders buckets by their first day, and then by their length. Stored reports keep it.
  std::uint32_t code = 0;

  // Precondition: from 1 to kMostDays days, in the years 1 to 9999.
  static Bucket of(DayWindow days) {
    const std::int64_t length = (days.to - days.from).count();
    assert(kAllDays.contains(days.from) && length >= 1 && length <= kMostDays);
    return {static_cast<std::uint32_t>(std::int64_t{(days.from - kFirstDay).count()} * kMostDays + length - 1)};
  }
  static Bucket of(Day day) { return of({day, day + kDay}); }

  Day first_day() const { return kFirstDay + std::chrono::days{code / kMostDays}; }
  std::uint32_t length() const { return code % kMostDays + 1; }
  DayWindow days() const { return {first_day(), first_day() + std::chrono::days{length()}}; }
};

}  // namespace almanac::timeseries
