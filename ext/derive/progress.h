// almanac_series: how far each series of each definition has been derived.
#pragma once

#include "engine/core/family.h"

namespace almanac::derive {

Module progress_module();

}  // namespace almanac::derive
