// The options that say how a model's values are read, as one read has them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "options/options.h"

namespace almanac::model {

// Those for numbers and times.
const OptionList& value_options();

// By position in the option `parameters`. Nothing for one that keeps its default.
using BoundParameters = std::function<std::optional<Value>(std::size_t)>;

// Just these of the options, `bounds`, and a time_zone that is no parameter. `zone` takes the place of their own.
Options values_in(const Options& options, const Option* zone = nullptr, const BoundParameters& bound = {});

}  // namespace almanac::model
