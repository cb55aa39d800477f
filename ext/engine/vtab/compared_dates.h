// The planner is not offered a comparison inside CASE, NOT or OR, or among the result's columns. The bytecode shows it.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "sqlite/database.h"
#include "values/value.h"

namespace almanac {

// The literals and bound values, in the form 2024-01-31 or 20240131, that a running statement compares with that column
// of `table`. It may miss some, but names none that meets only other values. `plan` is the text that SQLite keeps for
// the loop, once it is complete. Where there are none, that is noted in it, so that later runs look only at bound
// values.
std::vector<OwnedValue> compared_dates(sqlite::Database db, const sqlite3_vtab& table, std::size_t column,
                                       std::string_view plan);

}  // namespace almanac
