// What the machine, and the container that the process runs in, allow it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace almanac {

// At least 1.
int usable_cores();

// In bytes.
std::int64_t usable_memory();

// A join spends a tenth of its time on page faults, unless its large blocks get huge pages where the system has them.
inline constexpr std::size_t kLargeBlock = 4 << 20;
void prefer_huge_pages(void* block, std::size_t size);

}  // namespace almanac
