// dateadd, datediff and time_bucket.
#pragma once

#include <optional>
#include <vector>

#include "engine/table/family.h"

namespace almanac::derive {

std::vector<Function> time_functions();

// A function's argument as a time; nothing for a blank. Throws if it cannot be read.
std::optional<Time> time_argument(Value argument);

}  // namespace almanac::derive
