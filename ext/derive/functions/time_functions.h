// dateadd, datediff and time_bucket.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/core/family.h"

namespace almanac::derive {

std::vector<Function> time_functions();

// A function's argument as a time; nothing for a blank. Throws if it cannot be read.
std::optional<Time> time_argument(Value argument, const TimeFormat& format);

// Is a function's last argument a list of options, rather than a single setting?
inline bool lists_options(std::string_view argument) { return argument.find('=') != std::string_view::npos; }
// Reads such a list. A first item that has no name is the option `unnamed`, as in 'linear, time_format=unixepoch'.
Options options_argument(std::string_view argument, const OptionList& declared, std::string_view unnamed);

}  // namespace almanac::derive
