#pragma once

#include "engine/core/family.h"

namespace almanac {

// almanac_explain(name), as one text and as a table.
Function explain_function();
Module explain_module();

}  // namespace almanac
