// What the machine, and the container that the process runs in, allow it.
#pragma once

#include <cstdint>

namespace almanac {

// At least 1.
int usable_cores();

// In bytes.
std::int64_t usable_memory();

}  // namespace almanac
