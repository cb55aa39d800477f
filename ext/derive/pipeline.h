// derive_series(), derive_series_update() and derive_series_erase(): atomic calls that pass their changes on to what is
// derived from them.
#pragma once

#include <vector>

#include "engine/core/family.h"

namespace almanac::derive {

std::vector<Function> run_functions();

}  // namespace almanac::derive
