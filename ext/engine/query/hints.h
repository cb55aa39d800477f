// What a table's reader can be told of a condition, so that it may pass over rows: see ScanPlan::hints.
#pragma once

#include <vector>

#include "engine/filter/filter.h"
#include "engine/query/flat_query.h"

namespace almanac {

// Appends the comparisons of a column with constants that the condition implies, by the column's position in its table.
// True if they say all that it does. Precondition: it reads one table.
bool add_hints(const FlatQuery& query, NodeId condition, std::vector<Filter>& hints);

}  // namespace almanac
