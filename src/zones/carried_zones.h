// The zones inside the library. cmake/zones.cmake makes their source from the data of the machine that builds it.
#pragma once

#include <span>
#include <string_view>

namespace almanac {

struct CarriedZone {
  std::string_view name;
  std::string_view file;  // in the TZif format
};

std::span<const CarriedZone> carried_zones();

// Such as "2025b". Empty if the data did not say.
std::string_view carried_zones_version();

}  // namespace almanac
