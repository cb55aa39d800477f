// DATEADD and DATEDIFF, with T-SQL's meaning.
#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <string_view>

#include "values/time_parser.h"

namespace almanac {

inline constexpr Day kDayZero{std::chrono::days{-25567}};  // 1900-01-01

// The length of a part such as yy or minute, in any letter case.
std::optional<CalendarDuration> find_date_part(std::string_view name);
// The same, or an error that lists the parts.
CalendarDuration date_part(std::string_view name);

// `count` is truncated. Throws outside the years 1 to 9999.
Instant date_add(CalendarDuration part, double count, Instant time);

// How many of the part's boundaries lie after `from`, up to `to`. Weeks start on Sunday.
std::int64_t date_difference(CalendarDuration part, Instant from, Instant to);

// Division that rounds down. Precondition: divisor > 0.
inline std::int64_t floor_divide(std::int64_t dividend, std::int64_t divisor) {
  assert(divisor > 0);
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

// Months since the year 0.
std::int64_t month_number(Instant time);

}  // namespace almanac
