// The option live: the windows that no run has stored yet.
#pragma once

#include "derive/binding/series_table.h"
#include "engine/scan/execution_context.h"

namespace almanac::derive {

// Each is a row of the operator. It is complete if a run would store it now. The last one holds the newest reading.
RowStore unstored_rows(const SeriesTable& table, ExecutionContext& context);

}  // namespace almanac::derive
