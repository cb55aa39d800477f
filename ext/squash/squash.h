#pragma once

#include "engine/table/family.h"

namespace almanac {

Module squash_module();

}  // namespace almanac
