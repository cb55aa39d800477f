// Serves the scan of an operator that another reads, with no SQL between them. The rows come from an OperatorCursor, as
// they would for SQLite, or as whole batches from an operator that takes a Handover.
#pragma once

#include "engine/core/family.h"

namespace almanac {

Family operator_scan_family();

}  // namespace almanac
