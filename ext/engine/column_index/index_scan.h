// The reader that takes a table's rows from its column index, in the table's own order: the row groups with the changed
// rows laid over them, and then the appended rows from the table. If a chunk proves damaged, the table gives the rest.
#pragma once

#include <memory>

#include "engine/scan/scan_source.h"

namespace almanac {

// Null unless the plan reads a whole table, and an index that has its columns is the cheaper way.
std::unique_ptr<ScanReader> open_index_scan(const ScanPlan& plan, const ScanServices& services);

}  // namespace almanac
