#include "engine/tracking/change_log.h"

#include <algorithm>

#include "engine/catalog/catalog.h"
#include "engine/core/format.h"
#include "engine/tracking/log_triggers.h"
#include "values/checksum.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kLogPrefix = "almanac_log_";
// On a row of sqlite_schema: is it a part of some log, and of which?
constexpr std::string_view kIsOfLog = "name GLOB 'almanac_log_[1-9]*'";
constexpr std::string_view kLogNumber = "CAST(substr(name, 13, 9) AS INTEGER)";

std::string place_name(std::size_t place) { return "value" + std::to_string(place + 1); }

std::vector<std::string> all_places() {
  std::vector<std::string> names;
  while (names.size() < ChangeLog::kValues) names.push_back(place_name(names.size()));
  return names;
}

// It must have no constraint that can fail, since the OR ABORT of a user's statement overrides any in a trigger.
std::string log_layout() { return "(id INTEGER PRIMARY KEY, kind, row, bound, " + join(all_places()) + ")"; }

std::string schema_table(const std::string& schema) { return sqlite::qualified(schema, "sqlite_schema"); }

std::string seal_query(sqlite::Database db, const std::string& schema, const std::string& table) {
  return " AS SELECT " + std::to_string(checksum_of_definition(db, schema, table)) + " AS checksum";
}

}  // namespace

std::int64_t checksum_of_definition(sqlite::Database db, const std::string& schema, const std::string& name) {
  constexpr std::size_t kViewHead = 3;  // CREATE VIEW name
  std::uint64_t sum = 0;
  sqlite::Statement part = db.prepare("SELECT type, sql FROM " + schema_table(schema) +
                                      " WHERE tbl_name = ?1 COLLATE NOCASE"
                                      " AND (type IN ('table', 'view') OR substr(sql, 1, 13) = 'CREATE UNIQUE')");
  for (part.with({Value::of_text(name)}); part.step();) {
    const std::string sql = part.text(1);
    const std::vector<Token> tokens = part.text(0) == "view" ? tokenize(sql) : std::vector<Token>{};
    sum += checksum(tokens.size() > kViewHead ? source_of(Tokens(tokens).subspan(kViewHead)) : std::string_view(sql));
  }
  return static_cast<std::int64_t>(sum);
}

std::string ChangeLog::name() const { return std::string(kLogPrefix) + std::to_string(number_); }

std::vector<ChangeLog> ChangeLog::on(sqlite::Database db, const Origin& table) {
  std::vector<ChangeLog> logs;
  sqlite::Statement found =
      db.prepare("SELECT DISTINCT " + std::string(kLogNumber) + " FROM " + schema_table(table.schema) +
                 " WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE AND " + std::string(kIsOfLog));
  for (found.with({Value::of_text(table.name)}); found.step();) logs.emplace_back(db, table.schema, found.integer(0));
  return logs;
}

ChangeLog ChangeLog::open(sqlite::Database db, const TrackedTable& table, std::int64_t taken) {
  const std::string& schema = table.origin().schema;
  const OwnedValue number = db.scalar("SELECT coalesce(max(" + std::string(kLogNumber) + "), 0) FROM " +
                                      schema_table(schema) + " WHERE " + std::string(kIsOfLog));
  ChangeLog log(db, schema, std::max(number.get().integer(), taken) + 1);
  db.execute("CREATE TABLE " + log.sql() + log_layout());
  db.execute("INSERT INTO " + log.sql() + "(id, row, bound) VALUES (0, 0, 0)");
  log.attach(table, {});
  return log;
}

// Only a closed log has no heading, so only those are empty, and dropped.
void ChangeLog::close(Connection& connection) const {
  detach();
  sqlite::Statement logs = db_.prepare("SELECT name FROM " + schema_table(schema_) + " WHERE type = 'table' AND " +
                                       std::string(kIsOfLog) + " AND sql GLOB 'CREATE TABLE *' || ?1");
  bool exists = false;
  for (logs.with({Value::of_text(log_layout())}); logs.step();) {
    exists |= logs.text(0) == name();
    connection.drop_later(schema_, logs.text(0));
  }
  if (exists) db_.execute("DELETE FROM " + sql());
}

void ChangeLog::attach(const TrackedTable& table, std::span<const std::string> columns) const {
  create_log_triggers(db_, name(), table, columns);
  db_.execute("CREATE VIEW " + sqlite::qualified(schema_, name() + "_seal") +
              seal_query(db_, schema_, table.origin().name));
}

void ChangeLog::detach() const {
  for (const char* suffix : kLogTriggers)
    db_.execute("DROP TRIGGER IF EXISTS " + sqlite::qualified(schema_, name() + suffix));
  if (db_.type_of(schema_, name() + "_seal") == "view")
    db_.execute("DROP VIEW " + sqlite::qualified(schema_, name() + "_seal"));
}

std::string ChangeLog::problem(const std::string& table) const {
  bool has_table = false;
  std::string seal;
  std::vector<std::string> sealed_triggers;
  sqlite::Statement part = db_.prepare("SELECT type, name, tbl_name, sql FROM " + schema_table(schema_) +
                                       " WHERE name = ?1 OR name GLOB ?1 || '_*' ORDER BY rowid");
  for (part.with({Value::of_text(name())}); part.step();) {
    const std::string type = part.text(0);
    const std::string sql = part.text(3);
    has_table |= part.text(1) == name() && sql.starts_with("CREATE TABLE ") && sql.ends_with(log_layout());
    if (type == "view" && part.text(1) == name() + "_seal") seal = sql;
    if (type == "trigger" && seal.empty() && same_name(part.text(2), table)) sealed_triggers.push_back(part.text(1));
  }
  if (!has_table || seal.empty() || !db_.prepare("SELECT 1 FROM " + sql() + " WHERE id = 0").step())
    return "the log " + name() + " is missing or damaged";
  if (!seal.ends_with(seal_query(db_, schema_, table)))
    return "the definition of " + table + " or of its unique indexes has changed";
  for (const char* suffix : kLogTriggers) {
    if (std::ranges::count(sealed_triggers, name() + suffix) == 0)
      return "the trigger " + name() + suffix + " has not been on " + table + " all the time";
  }
  return {};
}

std::int64_t ChangeLog::end() const { return db_.scalar("SELECT max(id) FROM " + sql()).get().integer(); }

bool ChangeLog::is_full() const {
  return !db_.prepare("SELECT 1 FROM " + sql() + " WHERE id = 0 AND bound > ?1")
              .with({Value::of_integer(end())})
              .step();
}

void ChangeLog::set_heading(std::int64_t mark, std::int64_t bound, std::int64_t updates_elsewhere) const {
  db_.execute("UPDATE " + sql() + " SET row = ?1, bound = ?2, kind = ?3 WHERE id = 0",
              {Value::of_integer(mark), Value::of_integer(bound), Value::of_integer(updates_elsewhere)});
}

// SQLite empties a whole table by the page, many times faster than by the row.
void ChangeLog::trim(std::int64_t position) const {
  constexpr std::int64_t kFewNotes = 1000;
  if (position < kFewNotes || position < end()) {
    return db_.execute("DELETE FROM " + sql() + " WHERE id BETWEEN 1 AND ?1", {Value::of_integer(position)});
  }
  sqlite::Statement heading = db_.prepare("SELECT * FROM " + sql() + " WHERE id = 0");
  sqlite::Statement restore =
      db_.prepare("INSERT INTO " + sql() + " VALUES (" + join(std::vector<std::string>(heading.columns(), "?")) + ")");
  const bool has_heading = heading.step();
  for (int i = 0; has_heading && i < heading.columns(); ++i) restore.bind(i + 1, heading.column(i));
  heading.reset();
  db_.execute("DELETE FROM " + sql());
  if (has_heading) restore.run();
}

std::vector<std::string> ChangeLog::columns() const {
  std::vector<std::string> names(kValues);
  sqlite::Statement heading = db_.prepare("SELECT " + join(all_places()) + " FROM " + sql() + " WHERE id = 0");
  for (std::size_t place = 0, found = heading.step() ? kValues : 0; place < found; ++place)
    names[place] = heading.text(static_cast<int>(place));
  return names;
}

void ChangeLog::set_columns(const TrackedTable& table, std::span<const std::string> wanted) const {
  const std::vector<std::string> before = columns();
  std::vector<std::string> after = before;
  for (std::string& column : after) {
    if (std::ranges::count(wanted, column) == 0) column.clear();
  }
  for (const std::string& column : wanted) {
    const auto free = std::ranges::find(after, std::string());
    if (free != after.end() && std::ranges::count(after, column) == 0) *free = column;
  }
  if (after == before) return;
  for (std::size_t place = 0; place < kValues; ++place) {
    if (after[place] == before[place]) continue;
    db_.execute("UPDATE " + sql() + " SET " + place_name(place) + " = CASE id WHEN 0 THEN nullif(?1, '') END",
                {Value::of_text(after[place])});
  }
  detach();
  attach(table, after);
}

std::vector<std::string> ChangeLog::places_of(std::span<const std::string> wanted) const {
  const std::vector<std::string> noted = columns();
  std::vector<std::string> places;
  for (const std::string& column : wanted) {
    const auto found = std::ranges::find(noted, column);
    if (found == noted.end()) throw Damaged(name() + " does not note " + column);
    places.push_back(place_name(static_cast<std::size_t>(found - noted.begin())));
  }
  return places;
}

// Readers count the updates elsewhere, to know whether noting those has stopped.
void ChangeLog::wipe(std::int64_t id) const {
  const auto code = [](NoteKind kind) { return Value::of_integer(static_cast<std::int64_t>(kind)); };
  db_.execute("UPDATE " + sql() + " SET kind = CASE kind WHEN ?3 THEN ?3 ELSE ?2 END, " +
                  join(all_places(), " = NULL, ") + " = NULL WHERE id = ?1",
              {Value::of_integer(id), code(NoteKind::kWritten), code(NoteKind::kUpdatedElsewhere)});
}

}  // namespace almanac
