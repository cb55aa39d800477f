// The stored rows of one series in order of time, straight from their index, as for ORDER BY ... DESC LIMIT 1.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "derive/binding/series_table.h"
#include "engine/scan/execution_context.h"

namespace almanac::derive {

// The query's =, IN and IS on the dimensions.
RowFilter dimension_filter(const SeriesTable& table, const ExecutionContext& context);

// The keys of the first two stored series that it admits. Nothing where no index serves.
std::optional<Groups> stored_keys(const SeriesTable& table, ExecutionContext& context);

// The rows of `scan`, which is on the definition's target, under `key` and in the context's order.
std::unique_ptr<RowSource> ordered_rows(const SeriesTable& table, const ScanRequest& scan, Row key,
                                        ExecutionContext& context);

}  // namespace almanac::derive
