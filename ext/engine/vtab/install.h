#pragma once

#include <vector>

#include "engine/core/family.h"

namespace almanac {

// Registers everything with `db`. `families` must outlive the connection.
void install(sqlite3* db, const std::vector<Family>& families);

}  // namespace almanac
