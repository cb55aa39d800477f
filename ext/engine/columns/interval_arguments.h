// Intervals as the arguments of a function, where a time that cannot be read is always an error.
#pragma once

#include "engine/catalog/schema.h"
#include "intervals/interval.h"
#include "options/options.h"

namespace almanac {

// From bounds (default closed) and the time_options().
Validity argument_style(const Options& options);

// A blank, and a `to` in the year 9999, are unbounded.
Interval interval_argument(Value from, Value to, const Validity& style);

}  // namespace almanac
