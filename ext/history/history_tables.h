// The tables of a history, in format 3. Format 2 has no baselines, emptied stretches or partial rows among its events.
// Format 1 has only the first three tables. The first write adds the rest, and the indexes of the undo tables.
//
//   <history>_versions(version_key, the attributes, valid_from, valid_to, is_current)
//   <history>_latest(version_key, changed_at)    each business key's newest version, current or closed
//   <history>_meta(name, value)
//   <history>_log:events                         by EventLayer: what the versions do not imply
//   <history>_log:loads                          a row for each load or edit
//   <history>_undo:versions, _undo:events        what each load or edit changed or removed, as it was before
//
// The colons keep the new names apart from those of users' tables, and the logs' own columns apart from the attributes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/catalog/schema.h"
#include "engine/core/connection.h"
#include "engine/core/format.h"
#include "engine/runtime/statement_cache.h"
#include "history/definition.h"
#include "history/timeline_store.h"

namespace almanac::history {

// The bounds of a stored version. They throw if those are not times.
Time stored_bound(Value bound, TimeEncoding encoding, Instant unbounded);
Interval stored_validity(Value from, Value to, TimeEncoding encoding);

// Microseconds since 1970, or the plain number under time_format=number.
inline Value stored_instant(Instant instant) { return Value::of_integer(instant.time_since_epoch().count()); }
inline Instant instant_at(const sqlite::Statement& row, int column) {
  return row.column(column).is_null() ? kBeginning : Instant{Duration{row.integer(column)}};
}

inline Value stored_layer(EventLayer layer) { return Value::of_integer(static_cast<int>(layer)); }

// An attribute's name in the logs. It differs only where one of their own columns has that name.
std::string logged_name(const std::string& name);

class HistoryTables {
 public:
  static constexpr std::int64_t kFormat = 3;
  static constexpr std::int64_t kFirstWithLogs = 2;
  static constexpr const char* kVersions = kVersionsSuffix;
  static constexpr const char* kLatest = "latest";
  static constexpr const char* kEvents = "log:events";
  static constexpr const char* kLoads = "log:loads";
  static constexpr const char* kOldVersions = "undo:versions";
  static constexpr const char* kOldEvents = "undo:events";
  static constexpr std::array kAll{kVersions, kLatest, kEvents, kLoads, kOldVersions, kOldEvents};

  // `definition` must outlive it.
  HistoryTables(sqlite::Database db, Identity table, const HistoryDefinition& definition);

  void create();
  // Only inside almanac_redefine.
  void drop();
  // Throws unless the tables are there, in a format that this release knows. Call it before the rest.
  // A reader of the present versions can do without the logs.
  void check(bool logs_too = true);
  bool has_logs() const { return has_logs_; }
  // Can the undo tables be searched by business key? Not if release 0.2 was the last to write.
  bool has_undo_indexes() { return is_indexed(kOldVersions); }
  // Brings format 1 to format 2, and indexes the undo tables. Call it before any other write.
  void migrate();
  // Before an event is written that format 2 does not know.
  void raise_format();
  void add_column(const Column& column);
  // Reads every version, and throws Damaged for the first fault.
  void audit();

  void visit_latest(const std::function<void(const Version&, Instant changed_at)>& visit);

  // "SELECT ..." of what version_at() reads, from the table v.
  std::string select_versions() const;
  // Its values last until the next call, and the statement's next step.
  Version version_at(const sqlite::Statement& row);
  // "`a` IS ?1 AND `b` IS ?2", with each attribute's own parameter.
  std::string terms(const AttributeList& attributes, std::string_view relation, std::string_view separator) const;
  // ", `a`, `b`"
  std::string names(const AttributeList& attributes, std::string_view prefix = {}) const;
  std::string logged_names(const AttributeList& attributes) const;
  const AttributeList& all_attributes() const { return all_; }
  // Those outside the business key, which are the ones that events hold.
  const AttributeList& event_attributes() const { return outside_key_; }

  // Prepares `statement` at its first use, for SQL that runs once a row.
  template <class MakeSql>
  sqlite::Statement& prepared(sqlite::Statement& statement, const MakeSql& make_sql) const {
    if (!statement) statement = db_.prepare(make_sql());
    return statement;
  }
  sqlite::Statement& statement(const std::string& sql) { return statements_.get(sql); }
  // The first column of the first row, if that is an integer.
  std::optional<std::int64_t> integer(const std::string& sql, std::initializer_list<Value> parameters = {});
  bool any(const std::string& query, std::initializer_list<Value> parameters = {}) {
    return integer("SELECT EXISTS (" + query + ")", parameters) == 1;
  }
  std::int64_t greatest_key() { return integer("SELECT max(version_key) FROM " + versions).value_or(0); }
  void execute(const std::string& sql, std::initializer_list<Value> parameters = {}) {
    statement(sql).with(parameters).run();
  }

  sqlite::Database db() const { return db_; }
  const Identity& identity() const { return table_; }
  const Dimension& dimension() const { return dimension_; }
  const StoredFormat& meta() const { return format_; }

  // The tables' names in SQL.
  std::string versions, latest, events, loads, old_versions, old_events;

 private:
  void create_logs();
  std::string indexed_columns(std::string_view suffix) const;
  bool is_indexed(const char* suffix);

  sqlite::Database db_;
  Identity table_;
  const Dimension& dimension_;
  std::span<const Column> columns_;
  AttributeList all_, outside_key_;
  StoredFormat format_;
  StatementCache statements_;
  bool has_logs_ = false;
  bool is_raised_ = false;
  std::vector<Value> row_;
};

}  // namespace almanac::history
