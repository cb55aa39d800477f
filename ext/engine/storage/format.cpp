#include "engine/storage/format.h"

#include <string>
#include <utility>

#include "values/text.h"

namespace almanac {

StoredFormat::StoredFormat(sqlite::Database db, Identity table, std::int64_t version)
    : db_(db), table_(std::move(table)), version_(version) {}

void StoredFormat::create() const {
  db_.execute("CREATE TABLE " + table_.companion_sql(kSuffix) + "(name TEXT PRIMARY KEY, value) WITHOUT ROWID");
  set("format", Value::of_integer(version_));
}

void StoredFormat::check() const {
  require_table(kSuffix);
  check_version();
}

void StoredFormat::check_version() const {
  const std::int64_t stored = integer("format", 0);
  if (stored < 1) throw Damaged(table_.companion(kSuffix) + " holds no format version");
  if (stored > version_) {
    throw Error("its rows are stored in format " + std::to_string(stored) + ", and this release reads up to format " +
                std::to_string(version_) + "; load a newer almanac");
  }
}

void StoredFormat::require_table(std::string_view suffix) const {
  require_ordinary_table(db_, table_.schema, table_.companion(suffix));
}

OwnedValue StoredFormat::get(std::string_view name) const {
  if (!get_) get_ = db_.prepare("SELECT value FROM " + table_.companion_sql(kSuffix) + " WHERE name = ?1");
  const Resetting row(get_.with({Value::of_text(name)}));
  return row->step() ? OwnedValue(row->column(0)) : OwnedValue();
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

std::string column_definition(const Column& column) {
  std::string sql = quote(column.name);
  if (!column.type.empty()) sql += " " + enclose(column.type, '"');
  return column.collation == Collation::kBinary ? sql : sql + " COLLATE " + std::string(keyword(column.collation));
}

void require_ordinary_table(sqlite::Database db, std::string_view schema, const std::string& name) {
  const OwnedValue ordinary = db.scalar("SELECT min(substr(sql, 1, 13) = 'CREATE TABLE ' COLLATE NOCASE) FROM " +
                                            sqlite::qualified(schema, "sqlite_schema") +
                                            " WHERE name = ?1 COLLATE NOCASE AND type <> 'trigger'",
                                        {Value::of_text(name)});
  if (compare(ordinary.get(), Value::of_integer(1)) != 0) throw Damaged("the table " + name + " is missing");
}

}  // namespace almanac
