// Up to release 0.2 every input had a view that selects from it, which stops a rebuild of its table.
#pragma once

#include "engine/core/operator.h"

namespace almanac {

bool has_needless_view(const Operator& definition);
// Of all operators in databases that can be written. Those whose inputs are missing are passed over.
bool has_needless_views(Connection& connection);
// Makes each a mere record. Definitions that were built before stay good. Call it within Connection::run_atomically().
void release_needless_views(Connection& connection);

}  // namespace almanac
