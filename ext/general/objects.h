// almanac_objects: all that belongs to the extension, for tools that compare a database with a model of it.
#pragma once

#include "engine/core/family.h"

namespace almanac {

Module objects_module();

}  // namespace almanac
