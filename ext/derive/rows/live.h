// The option live: the windows that no run has stored yet.
#pragma once

#include "derive/binding/series_table.h"
#include "engine/scan/execution_context.h"

namespace almanac::derive {

// Of the series that the query asks for. Each is a row of the operator, and is complete if a run would store it now.
// The last of a series holds its newest reading.
RowStore unstored_rows(const SeriesTable& table, ExecutionContext& context);

}  // namespace almanac::derive
