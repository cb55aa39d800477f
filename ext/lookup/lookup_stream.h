#pragma once

#include <memory>

#include "lookup/definition.h"

namespace almanac {

// One row per input row, in its order. Only the tables behind the fields that the query uses are read.
std::unique_ptr<RowStream> read_lookups(const LookupDefinition& definition, const Schema& schema,
                                        ExecutionContext& context);

}  // namespace almanac
