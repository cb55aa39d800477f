// squash with adjacent=true: only neighbouring rows combine, so it holds one group at a time.
#pragma once

#include <memory>

#include "engine/scan/execution_context.h"
#include "squash/definition.h"

namespace almanac {

std::unique_ptr<RowStream> group_adjacent_rows(const SquashDefinition& definition, ExecutionContext& context);

}  // namespace almanac
