// The temporal operators. Each is defined in the file of its name.
#pragma once

#include "engine/family.h"

namespace almanac {

Module temporal_join_module();

}  // namespace almanac
