// squash's measures as aggregate and window functions of SQL.
#pragma once

#include <vector>

#include "engine/core/family.h"

namespace almanac {

std::vector<Function> squash_functions();

}  // namespace almanac
