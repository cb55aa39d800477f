// Where zones come from: the TZif files in the folder that TZDIR names, or else in the system's. The zones that the
// library carries stand in for a folder that has none, and for those that the system lacks.
#pragma once

#include <string>
#include <string_view>

namespace almanac {

// The path for a name in any letter case. Throws if it names no zone, like the other files in tzdata's folder.
// That of a carried zone is no real path, but read_zone_file() knows it.
std::string find_zone_file(std::string_view name);

std::string read_zone_file(const std::string& path);

// The release of the zone data, such as "2025b". Empty if the folder does not say.
std::string zone_data_version();

}  // namespace almanac
