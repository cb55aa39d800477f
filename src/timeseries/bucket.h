// The stretches of time by which an input is summarised.
#pragma once

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstdint>

#include "calendar/day_window.h"
#include "intervals/interval.h"
#include "values/time.h"

namespace almanac::timeseries {

// The days of UTC that the interval meets.
inline DayWindow days_met(Interval interval) {
  const Day from = day_of(interval.from);
  return {from, interval.empty() ? from : std::chrono::ceil<std::chrono::days>(interval.to)};
}

// Rows share a bucket if no window can part them. A bucket counts as its first day, and is one day long, but for rows
// that name a longer period where that matters: in a plan, and in a report with as_of. Under a day, it is one of the
// report's periods, and its day is that of its start in UTC.
struct Bucket {
  static constexpr std::uint32_t kMostDays = 1024;
  static constexpr std::uint64_t kUnderADay = std::uint64_t{1} << 62;
  static constexpr Instant kEarliest = kFirstDay - 3 * kOneDay;  // on any clock

  // Orders buckets by their start, and then by their length. Stored reports keep it.
  std::uint64_t code = 0;

  // Precondition: from 1 to kMostDays days, in the years 1 to 9999.
  static Bucket of(DayWindow days) {
    const std::int64_t length = (days.to - days.from).count();
    assert(kAllDays.contains(days.from) && length >= 1 && length <= kMostDays);
    return {static_cast<std::uint64_t>(std::int64_t{(days.from - kFirstDay).count()} * kMostDays + length - 1)};
  }
  static Bucket of(Day day) { return of({day, day + kOneDay}); }

  static Bucket starting_at(Instant start) {
    return {kUnderADay + static_cast<std::uint64_t>((start - kEarliest).count())};
  }

  bool is_under_a_day() const { return code >= kUnderADay; }
  // A day counts as its midnight in UTC, here and in the windows.
  Instant start() const {
    if (is_under_a_day()) return kEarliest + Duration{static_cast<std::int64_t>(code - kUnderADay)};
    return first_day();
  }
  Day first_day() const {
    if (is_under_a_day()) return std::clamp(day_of(start()), kFirstDay, kLastDay);
    return kFirstDay + std::chrono::days{static_cast<std::uint32_t>(code) / kMostDays};
  }
  std::uint32_t length() const { return is_under_a_day() ? 1 : static_cast<std::uint32_t>(code % kMostDays) + 1; }
  DayWindow days() const { return {first_day(), first_day() + std::chrono::days{length()}}; }
};

}  // namespace almanac::timeseries
