#pragma once

#include "engine/table/family.h"

namespace almanac {

Module warnings_module();
Module trace_module();

}  // namespace almanac
