// For almanac_redefine on an operator that keeps its rows.
#pragma once

#include <span>
#include <string>

#include "sqlite/database.h"

namespace almanac {

// Adds to `table`, a name in SQL, the untyped columns that only `after` lists, and drops those that only `before` does.
// Throws if one of those holds a value.
void adapt_columns(sqlite::Database db, const std::string& table, std::span<const std::string> before,
                   std::span<const std::string> after);

}  // namespace almanac
