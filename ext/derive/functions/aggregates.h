// The measures over time, as ordinary aggregate and window functions.
#pragma once

#include <vector>

#include "engine/core/family.h"

namespace almanac::derive {

std::vector<Function> time_aggregates();

}  // namespace almanac::derive
