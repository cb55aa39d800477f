// Lookups by key, or by key and valid_on, for an operator that takes their batches. The input is never kept: its
// vectors pass through. A field that goes by the key alone is found once for each key, and comes out as codes.
#pragma once

#include "lookup/definition.h"

namespace almanac {

// Gives all rows to the context's Handover. False, with nothing read, if there is none or a field is of another kind.
bool hand_over_lookups(const LookupDefinition& definition, ExecutionContext& context);

}  // namespace almanac
