// derive_series() and derive_series_update(): atomic runs that pass their changes on to what is derived from them.
#pragma once

#include <vector>

#include "engine/table/family.h"

namespace almanac::derive {

std::vector<Function> run_functions();

}  // namespace almanac::derive
