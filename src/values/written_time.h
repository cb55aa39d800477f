#pragma once

#include <optional>
#include <string_view>

#include "values/time_parser.h"

namespace almanac {

// A date or timestamp in words and digits, with no space around it. Nothing is guessed: a year has four digits, and
// 03/04/2024 needs an order.
std::optional<Time> parse_written_time(std::string_view text, DateOrder order, Months months);

// The same for just YYYY-MM-DD and YYYY-MM-DD HH:MM:SS, several times faster.
std::optional<Time> parse_canonical_time(std::string_view text);

}  // namespace almanac
