// almanac_config: reads and changes a connection's settings.
#pragma once

#include "engine/core/family.h"

namespace almanac {

Function config_function();

}  // namespace almanac
