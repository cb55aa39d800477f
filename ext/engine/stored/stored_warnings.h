// The warnings that a report's rows raised when its cells were made, kept as bytes so that each read can show them.
#pragma once

#include <string>
#include <string_view>

#include "engine/execution/journal.h"

namespace almanac {

// Empty where there are none.
std::string serialize_warnings(const Findings& findings);
// Adds them to `findings`, under new ids from `journal`. Throws MalformedBytes.
void restore_warnings(std::string_view serialized, Findings& findings, Journal& journal);

}  // namespace almanac
