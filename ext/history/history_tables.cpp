#include "history/history_tables.h"

#include <algorithm>
#include <utility>

#include "engine/catalog/catalog.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::history {
namespace {

std::string logged_definition(Column column) {
  column.name = logged_name(column.name);
  return column_definition(column);
}

}  // namespace

Time stored_bound(Value bound, TimeEncoding encoding, Instant unbounded) {
  if (bound.is_null()) return {unbounded};
  const ParsedTime parsed = parse_time(bound, {.encoding = encoding});
  if (parsed.outcome != Outcome::kOk) throw Damaged("a version has the bound " + describe(bound));
  return parsed.time;
}

Interval stored_validity(Value from, Value to, TimeEncoding encoding) {
  return {stored_bound(from, encoding, kBeginning).instant, stored_bound(to, encoding, kForever).instant};
}

std::string logged_name(const std::string& name) {
  constexpr std::array kOwn{":before", ":layer", ":key", ":time", ":kind", ":dated", ":load", ":latest", ":changed_at"};
  return std::ranges::any_of(kOwn, [&](const char* own) { return same_name(name, own); }) ? ":attribute" + name : name;
}

HistoryTables::HistoryTables(sqlite::Database db, Identity table, const HistoryDefinition& definition)
    : versions(table.companion_sql(kVersions)),
      latest(table.companion_sql(kLatest)),
      events(table.companion_sql(kEvents)),
      loads(table.companion_sql(kLoads)),
      old_versions(table.companion_sql(kOldVersions)),
      old_events(table.companion_sql(kOldEvents)),
      db_(db),
      table_(std::move(table)),
      dimension_(definition.dimension),
      columns_(definition.columns),
      format_(db, table_, kFormat),
      statements_(db),
      row_(dimension_.attributes.size()) {
  for (std::size_t i = 0; i < row_.size(); ++i) {
    all_.push_back(i);
    if (dimension_.attributes[i].role != AttributeRole::kBusinessKey) outside_key_.push_back(i);
  }
}

void HistoryTables::create() {
  format_.create();
  std::string sql = "CREATE TABLE " + versions + "(version_key INTEGER PRIMARY KEY";
  for (const Column& column : columns_.subspan(1)) sql += ", " + column_definition(column);
  db_.execute(sql + ", UNIQUE (" + names(dimension_.key).substr(2) + ", valid_from))");
  db_.execute("CREATE TABLE " + latest + "(version_key INTEGER PRIMARY KEY, changed_at INTEGER)");
  create_logs();
}

void HistoryTables::create_logs() {
  db_.execute("CREATE TABLE " + loads +
              "(load INTEGER PRIMARY KEY, ran_at TEXT, time, instant INTEGER, changed INTEGER, keys_before INTEGER,"
              " keys_after INTEGER)");
  const std::string event =
      "`:layer` INTEGER, `:key` BLOB, `:time` INTEGER, `:kind` INTEGER, `:dated` INTEGER, `:load` INTEGER" +
      logged_names(outside_key_);
  db_.execute("CREATE TABLE " + events + "(" + event + ", PRIMARY KEY (`:layer`, `:key`, `:time`)) WITHOUT ROWID");
  db_.execute("CREATE TABLE " + old_events + "(`:before` INTEGER, " + event +
              ", PRIMARY KEY (`:before`, `:layer`, `:key`, `:time`), UNIQUE " + indexed_columns(kOldEvents) +
              ") WITHOUT ROWID");
  std::string sql =
      "CREATE TABLE " + old_versions + "(`:before` INTEGER, `:key` BLOB, `:latest` INTEGER, `:changed_at` INTEGER";
  for (const Column& column : columns_) sql += ", " + logged_definition(column);
  db_.execute(sql + ", PRIMARY KEY (`:before`, version_key), UNIQUE " + indexed_columns(kOldVersions) +
              ") WITHOUT ROWID");
  has_logs_ = true;
}

// Versions go by the business key's own columns, so that a query's filters reach the index.
std::string HistoryTables::indexed_columns(std::string_view suffix) const {
  if (suffix == kOldEvents) return "(`:key`, `:before`, `:layer`, `:time`)";
  return "(" + logged_names(dimension_.key).substr(2) + ", version_key, `:before`)";
}

// A constraint has no SQL of its own, and nobody else calls an index so.
bool HistoryTables::is_indexed(const char* suffix) {
  return any("SELECT 1 FROM " + quote(table_.schema) +
                 ".sqlite_schema WHERE type = 'index' AND tbl_name = ?1 COLLATE NOCASE AND (sql IS NULL OR name GLOB "
                 "'*:by key*')",
             {Value::of_text(table_.companion(suffix))});
}

void HistoryTables::drop() {
  for (const char* suffix : kAll) db_.execute("DROP TABLE " + table_.companion_sql(suffix));
  db_.execute("DROP TABLE " + table_.companion_sql(StoredFormat::kSuffix));
}

void HistoryTables::check(bool logs_too) {
  format_.check();
  has_logs_ = format_.version() >= kFirstWithLogs;
  for (const char* suffix : std::span(kAll).first(has_logs_ && logs_too ? kAll.size() : 2))
    format_.require_table(suffix);
}

// It only adds tables and indexes, which SQLite allows while other statements run.
void HistoryTables::migrate() {
  if (has_logs_) {
    for (const char* suffix : {kOldVersions, kOldEvents}) {
      if (is_indexed(suffix)) continue;
      // An index keeps its name when its history is renamed.
      std::string name = table_.companion(suffix) + ":by key";
      while (!db_.type_of(table_.schema, name).empty()) name += '+';
      db_.execute("CREATE INDEX " + sqlite::qualified(table_.schema, name) + " ON " + quote(table_.companion(suffix)) +
                  indexed_columns(suffix));
    }
    return;
  }
  create_logs();
  format_.set("format", Value::of_integer(kFirstWithLogs));
  format_.set("last_key", Value::of_integer(greatest_key()));
}

void HistoryTables::raise_format() {
  if (!std::exchange(is_raised_, true)) format_.set("format", Value::of_integer(kFormat));
}

void HistoryTables::add_column(const Column& column) {
  // An earlier definition may have given it up, while it was empty.
  const auto is_it = [&](const Column& stored) { return same_name(stored.name, column.name); };
  if (std::ranges::any_of(catalog::columns(db_, versions), is_it)) return;
  db_.execute("ALTER TABLE " + versions + " ADD COLUMN " + column_definition(column));
  db_.execute("ALTER TABLE " + old_versions + " ADD COLUMN " + logged_definition(column));
  for (const std::string& table : {events, old_events})
    db_.execute("ALTER TABLE " + table + " ADD COLUMN " + quote(logged_name(column.name)));
}

void HistoryTables::audit() {
  check();
  visit_latest([](const Version& /*version*/, Instant /*changed_at*/) {});
  const int more = 3 + static_cast<int>(row_.size());
  sqlite::Statement rows =
      db_.prepare(select_versions() + ", is_current IS (valid_to IS NULL), version_key IN (SELECT version_key FROM " +
                  latest + "), lead(version_key) OVER later, lead(valid_from) OVER later FROM " + versions +
                  " AS v WINDOW later AS (PARTITION BY " + names(dimension_.key).substr(2) + " ORDER BY valid_from)");
  while (rows.step()) {
    const Version version = version_at(rows);
    const auto require = [&](bool sound, const char* problem) {
      if (!sound) throw Damaged("version_key " + std::to_string(rows.integer(0)) + problem);
    };
    const bool newest = rows.column(more + 2).is_null();
    require(!version.validity().empty(), " does not end after it starts");
    require(rows.integer(more) != 0, " has the wrong is_current");
    require(
        newest || version.to.instant <= stored_bound(rows.column(more + 3), dimension_.encoding, kBeginning).instant,
        " overlaps the next");
    require(newest == (rows.integer(more + 1) != 0), " is at odds with the list of latest versions");
  }
}

void HistoryTables::visit_latest(const std::function<void(const Version&, Instant)>& visit) {
  sqlite::Statement rows = db_.prepare(select_versions() + ", l.changed_at FROM " + latest + " AS l LEFT JOIN " +
                                       versions + " AS v ON v.version_key = l.version_key");
  bool found = false;
  while (rows.step()) {
    if (rows.column(0).is_null()) throw Damaged("a business key's latest version is missing");
    visit(version_at(rows), instant_at(rows, 3 + static_cast<int>(row_.size())));
    found = true;
  }
  if (!found && any("SELECT 1 FROM " + versions)) throw Damaged("the list of latest versions is empty");
}

std::string HistoryTables::select_versions() const {
  return "SELECT v.version_key, v.valid_from, v.valid_to" + names(all_, "v.");
}

Version HistoryTables::version_at(const sqlite::Statement& row) {
  for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = row.column(3 + static_cast<int>(i));
  return {row.integer(0), stored_bound(row.column(1), dimension_.encoding, kBeginning),
          stored_bound(row.column(2), dimension_.encoding, kForever), row_};
}

std::string HistoryTables::terms(const AttributeList& attributes, std::string_view relation,
                                 std::string_view separator) const {
  std::vector<std::string> parts;
  for (const std::size_t i : attributes)
    parts.push_back(quote(dimension_.attributes[i].name).append(relation) + "?" + std::to_string(i + 1));
  return join(parts, separator);
}

std::string HistoryTables::names(const AttributeList& attributes, std::string_view prefix) const {
  std::string list;
  for (const std::size_t i : attributes) list.append(", ").append(prefix).append(quote(dimension_.attributes[i].name));
  return list;
}

std::string HistoryTables::logged_names(const AttributeList& attributes) const {
  std::string list;
  for (const std::size_t i : attributes) list += ", " + quote(logged_name(dimension_.attributes[i].name));
  return list;
}

std::optional<std::int64_t> HistoryTables::integer(const std::string& sql, std::initializer_list<Value> parameters) {
  const Resetting row(statement(sql).with(parameters));
  return row->step() && row->column(0).is_integer() ? std::optional(row->integer(0)) : std::nullopt;
}

}  // namespace almanac::history
