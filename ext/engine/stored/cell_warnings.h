// The warnings that a cell's rows raised. They are kept with the cell, so that a read shows those of the groups that it
// asks for, and they go when their rows do. Here a warning's id is the number of its row.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/core/diagnostics.h"

namespace almanac {

// Empty where there are none. Of each kind and column it lists the first `limit`.
std::string serialize_findings(Findings findings, std::int64_t limit);
// Adds them. Throws MalformedBytes.
void deserialize_findings(std::string_view serialized, Findings& findings);
// Raises them again, in the order of their rows.
void repeat_findings(Findings findings, Diagnostics& diagnostics);

}  // namespace almanac
