#pragma once

#include <cstdint>
#include <string_view>

namespace almanac {

// XXH3, which is the same on every machine and in every release, so it may be stored.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace almanac
