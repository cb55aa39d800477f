#pragma once

#include <optional>
#include <string_view>

#include "values/time.h"

namespace almanac {

enum class Months : bool { kRefused, kAllowed };

// A date or timestamp in words and digits, with no space around it. Nothing is guessed: a year has four digits, and
// 03/04/2024 needs an order.
std::optional<Time> parse_written_time(std::string_view text, DateOrder order, Months months);

// The same for just YYYY-MM-DD, and for just YYYY-MM-DD HH:MM:SS, several times faster.
inline constexpr Day kNoDate = Day::max();
Day parse_canonical_date(std::string_view text);
std::optional<Time> parse_canonical_timestamp(std::string_view text);

}  // namespace almanac
