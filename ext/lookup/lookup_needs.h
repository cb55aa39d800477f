// What one query needs of a definition, and of its input's rows.
#pragma once

#include <vector>

#include "lookup/definition.h"

namespace almanac {

struct LookupNeeds {
  LookupNeeds(const LookupDefinition& definition, const ExecutionContext& context);

  std::vector<bool> operands;  // by column of the result: does a lookup read it?
  std::vector<bool> lookups;
};

ScanLayout input_layout(const LookupDefinition& definition, const LookupNeeds& needs, const ExecutionContext& context);

}  // namespace almanac
