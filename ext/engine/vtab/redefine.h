// almanac_redefine: a new definition for an operator, under its name and over its stored rows.
#pragma once

#include "engine/core/family.h"

namespace almanac {

Function redefine_function();

}  // namespace almanac
