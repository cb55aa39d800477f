// What names mean in the SQL of a series: inside an aggregate and in `where` one reading, outside it the window, and in
// a date expression a boundary.
#pragma once

#include <cstddef>
#include <optional>

#include "derive/binding/series_expressions.h"

namespace almanac::derive {

// The input's columns that the options have named.
struct NamedColumns {
  std::size_t value;
  std::optional<std::size_t> zone;
};

// `reading` has no formulas yet. Also fills in the measures, the values and `filters` of the rules.
SeriesExpressions parse_expressions(const BindContext& context, const Options& options, RowFormulas reading,
                                    NamedColumns named, ValueRules& rules);

}  // namespace almanac::derive
