#pragma once

#include "engine/core/family.h"

namespace almanac {

Module warnings_module();
Module trace_module();

}  // namespace almanac
