// The routines that a build of SQLite may leave out. A loadable extension then finds a null pointer in their place, so
// no other file calls them.
#pragma once

#include <optional>
#include <string>

#include "sqlite/database.h"

namespace almanac::sqlite {

bool has_virtual_tables();
bool has_declared_types();
// Of an option such as OMIT_TRACE. True also where the host cannot tell.
bool is_built_with(const char* option);

// Of a result column; empty for an expression, and without has_declared_types().
std::string declared_type(const Statement& query, int column);

struct TableColumn {
  std::string schema;
  std::string table;
  std::string column;

  auto operator<=>(const TableColumn&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the implied 0
};

// The table's column that a result column shows unchanged. Nothing for an expression, or where the host cannot tell.
std::optional<TableColumn> origin_of(const Statement& query, int column);

}  // namespace almanac::sqlite
