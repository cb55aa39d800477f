// squash under store=true.
#pragma once

#include <memory>

#include "engine/stored/stored_report.h"
#include "squash/definition.h"

namespace almanac {

// Null unless the options ask for it.
std::unique_ptr<StoredReport> store_squash(const Operator& report, const SquashDefinition& definition,
                                           const Options& options);

}  // namespace almanac
