// One window's value against another's. Both take numbers, and give NULL where there is no answer.
#pragma once

#include <string_view>

#include "values/value.h"

namespace almanac::timeseries {

// Exact for integers and short decimals. Throws, naming `label`, if integers overflow.
Value difference(Value value, Value base, std::string_view label);
// The difference as a percentage of the base's absolute value.
Value percent_change(Value value, Value base);

}  // namespace almanac::timeseries
