#pragma once

#include "engine/family.h"

namespace almanac {

Module squash_module();

}  // namespace almanac
