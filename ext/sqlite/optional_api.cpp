#include "sqlite/optional_api.h"

// Compiled in, a weak symbol is null in the same cases.
#ifdef SQLITE_CORE
#pragma weak sqlite3_compileoption_used
#pragma weak sqlite3_column_decltype
#pragma weak sqlite3_column_database_name
#pragma weak sqlite3_column_table_name
#pragma weak sqlite3_column_origin_name
#endif

namespace almanac::sqlite {
namespace {

template <class Routine>
bool exists(Routine* routine) {
  return routine != nullptr;
}

}  // namespace

bool has_virtual_tables() { return exists(sqlite3_create_module_v2); }

bool has_declared_types() { return exists(sqlite3_column_decltype); }

bool is_built_with(const char* option) {
  return !exists(sqlite3_compileoption_used) || sqlite3_compileoption_used(option) != 0;
}

std::string declared_type(const Statement& query, int column) {
  const char* type = has_declared_types() ? sqlite3_column_decltype(query.handle(), column) : nullptr;
  return type == nullptr ? "" : type;
}

std::optional<TableColumn> origin_of(const Statement& query, int column) {
  if (!exists(sqlite3_column_origin_name)) return std::nullopt;
  const char* schema = sqlite3_column_database_name(query.handle(), column);
  const char* table = sqlite3_column_table_name(query.handle(), column);
  const char* name = sqlite3_column_origin_name(query.handle(), column);
  if (schema == nullptr || table == nullptr || name == nullptr) return std::nullopt;
  return TableColumn{schema, table, name};
}

}  // namespace almanac::sqlite
