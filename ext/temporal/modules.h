// The temporal operators. Each is defined in the file of its name.
#pragma once

#include "engine/core/family.h"

namespace almanac {

Module temporal_join_module();
Module asof_join_module();
Module temporal_merge_module();
Module temporal_check_module();
Module temporal_squash_module();
Module temporal_split_module();
Module episodes_module();

}  // namespace almanac
