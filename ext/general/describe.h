// almanac_describe: a definition as JSON, for programs that run an operator on parts of its inputs.
#pragma once

#include "engine/core/family.h"

namespace almanac {

Function describe_function();

}  // namespace almanac
