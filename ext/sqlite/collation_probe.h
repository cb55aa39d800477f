// The collation of a view's or a query's column.
//
// No routine gives it, but SQLite tells a virtual table the collation of each comparison that it plans. So the column
// is compared with one of a table that is there for this alone, in a statement that never runs.
#pragma once

#include <string>
#include <string_view>

#include "sqlite/database.h"

namespace almanac::sqlite {

void install_collation_probe(sqlite3* db);

// Does the connection know of any collation beside BINARY, NOCASE and RTRIM?
bool has_foreign_collations(Database db);

// The collation's name. `from` is SQL.
std::string collation_of(Database db, const std::string& from, std::string_view column);

}  // namespace almanac::sqlite
