#pragma once

#include <vector>

#include "engine/catalog/input.h"
#include "options/options.h"
#include "values/sort_order.h"

namespace almanac {

// order_by=(x desc, y). None for a null option. `formats` may hold the number_options() and time_options().
std::vector<SortTerm> sort_terms(const Option* order_by, Input& input, const Options& formats = {});

}  // namespace almanac
