#include "engine/core/format.h"

#include <array>
#include <charconv>
#include <string>
#include <utility>

#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

// Can `number` be written as `text` again?
bool spells(Value number, std::string_view text) {
  std::int64_t whole = 0;
  return literal(number) == text ||
         (number.is_real() && whole_number(number.real(), whole) && std::to_string(whole) == text);
}

// SQLite writes a real as text with 15 digits.
bool has_15_digits(double real) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), real, std::chars_format::general, 15).ptr;
  const Value back = with_numeric_affinity(Value::of_text({text.data(), static_cast<std::size_t>(end - text.data())}));
  return compare(back, Value::of_real(real)) == 0;
}

bool survives(Value value, Type native) {
  if (native == Type::kText) return !value.is_real() || has_15_digits(value.real());
  Value stored = with_numeric_affinity(value);
  if (!stored.is_number()) return true;
  if (native == Type::kReal) stored = Value::of_real(stored.number());
  if (std::int64_t whole = 0; native == Type::kInteger && stored.is_real() && whole_number(stored.real(), whole))
    stored = Value::of_integer(whole);
  return value.is_text() ? spells(stored, value.bytes()) : compare(stored, value) == 0;
}

}  // namespace

StoredFormat::StoredFormat(sqlite::Database db, Identity table, std::int64_t version, std::string suffix)
    : db_(db), table_(std::move(table)), version_(version), suffix_(std::move(suffix)) {}

void StoredFormat::create() const {
  db_.execute("CREATE TABLE " + table_.companion_sql(suffix_) + "(name TEXT PRIMARY KEY, value) WITHOUT ROWID");
  set("format", Value::of_integer(version_));
}

void StoredFormat::reset() const {
  if (db_.type_of(table_.schema, table_.companion(suffix_)).empty()) return create();
  require_table(suffix_);
  db_.execute("DELETE FROM " + table_.companion_sql(suffix_));
  set("format", Value::of_integer(version_));
}

void StoredFormat::check() const {
  require_table(suffix_);
  check_version();
}

void StoredFormat::check_version() const {
  const std::int64_t stored = version();
  if (stored < 1) throw Damaged(table_.companion(suffix_) + " holds no format version");
  if (stored > version_) {
    throw Error("its rows are stored in format " + std::to_string(stored) + ", and this release reads up to format " +
                std::to_string(version_) + "; load a newer almanac");
  }
}

void StoredFormat::require_table(std::string_view suffix) const {
  require_ordinary_table(db_, table_.schema, table_.companion(suffix));
}

OwnedValue StoredFormat::get(std::string_view name) const {
  if (!get_) get_ = db_.prepare("SELECT value FROM " + table_.companion_sql(suffix_) + " WHERE name = ?1");
  const Resetting row(get_.with({Value::of_text(name)}));
  return row->step() ? OwnedValue(row->column(0)) : OwnedValue();
}

std::int64_t StoredFormat::integer(std::string_view name, std::int64_t fallback) const {
  const OwnedValue stored = get(name);
  if (stored.get().is_null()) return fallback;
  if (!stored.get().is_integer()) {
    throw Damaged(std::string(name) + " in " + table_.companion(suffix_) + " is " + describe(stored.get()));
  }
  return stored.get().integer();
}

void StoredFormat::set(std::string_view name, Value value) const {
  db_.execute("REPLACE INTO " + table_.companion_sql(suffix_) + "(name, value) VALUES (?1, ?2)",
              {Value::of_text(name), value});
}

std::string column_definition(const Column& column) {
  std::string sql = quote(column.name);
  if (!column.type.empty()) sql += " " + enclose(column.type, '"');
  return column.collation == Collation::kBinary ? sql : sql + " COLLATE " + std::string(keyword(column.collation));
}

void TypeGuard::add(std::size_t position, const Column& stored) {
  if (stored.affinity() == Affinity::kNone) return;
  const Type number = stored.holds_reals() ? Type::kReal : Type::kInteger;
  watched_.push_back({position, stored.affinity() == Affinity::kText ? Type::kText : number, stored.name, stored.type});
}

void TypeGuard::check(const Watched& column, Value value) {
  if (survives(value, column.native)) return;
  throw Error(column.name + " is stored as " + column.type + ", which would alter the value " + describe(value) +
              "; give the input's column that type again, or copy the rows into a new table with the new type");
}

Column as_stored(sqlite::Database db, std::string_view schema, const std::string& table, Column column) {
  const char* type = nullptr;
  const char* collation = nullptr;
  const int code = sqlite3_table_column_metadata(db.handle(), std::string(schema).c_str(), table.c_str(),
                                                 column.name.c_str(), &type, &collation, nullptr, nullptr, nullptr);
  if (code == SQLITE_ERROR) return column;
  db.check(code);
  column.type = type != nullptr ? type : "";
  column.set_collation(collation);
  return column;
}

void require_ordinary_table(sqlite::Database db, std::string_view schema, const std::string& name) {
  const OwnedValue ordinary = db.scalar("SELECT min(substr(sql, 1, 13) = 'CREATE TABLE ' COLLATE NOCASE) FROM " +
                                            sqlite::qualified(schema, "sqlite_schema") +
                                            " WHERE name = ?1 COLLATE NOCASE AND type <> 'trigger'",
                                        {Value::of_text(name)});
  if (compare(ordinary.get(), Value::of_integer(1)) != 0) throw Damaged("the table " + name + " is missing");
}

}  // namespace almanac
