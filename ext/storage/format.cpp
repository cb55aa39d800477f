#include "storage/format.h"

#include <string>
#include <utility>

namespace almanac {

StoredFormat::StoredFormat(sqlite::Database db, Identity table, std::int64_t version)
    : db_(db), table_(std::move(table)), version_(version) {}

void StoredFormat::create() const {
  db_.execute("CREATE TABLE " + table_.companion_sql(kSuffix) + "(name TEXT PRIMARY KEY, value) WITHOUT ROWID");
  set("format", Value::of_integer(version_));
}

void StoredFormat::check() const {
  require_table(kSuffix);
  const std::int64_t stored = integer("format", 0);
  if (stored < 1) throw Damaged(table_.companion(kSuffix) + " holds no format version");
  if (stored > version_) {
    throw Error("its rows are stored in format " + std::to_string(stored) + ", and this release reads up to format " +
                std::to_string(version_) + "; load a newer almanac");
  }
}

void StoredFormat::require_table(std::string_view suffix) const {
  const std::string name = table_.companion(suffix);
  // Unlike a search of sqlite_schema, this does not slow down as the schema grows. It fails for a view.
  const int code = sqlite3_table_column_metadata(db_.handle(), table_.schema.c_str(), name.c_str(), nullptr, nullptr,
                                                 nullptr, nullptr, nullptr, nullptr);
  if (code == SQLITE_ERROR) throw Damaged("the table " + name + " is missing");
  db_.check(code);
}

OwnedValue StoredFormat::get(std::string_view name) const {
  return db_.scalar("SELECT value FROM " + table_.companion_sql(kSuffix) + " WHERE name = ?1", {Value::of_text(name)});
}

std::int64_t StoredFormat::integer(std::string_view name, std::int64_t fallback) const {
  const OwnedValue stored = get(name);
  if (stored.get().is_null()) return fallback;
  if (!stored.get().is_integer()) {
    throw Damaged(std::string(name) + " in " + table_.companion(kSuffix) + " is " + describe(stored.get()));
  }
  return stored.get().integer();
}

void StoredFormat::set(std::string_view name, Value value) const {
  db_.execute("REPLACE INTO " + table_.companion_sql(kSuffix) + "(name, value) VALUES (?1, ?2)",
              {Value::of_text(name), value});
}

}  // namespace almanac
