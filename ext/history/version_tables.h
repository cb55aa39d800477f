// The tables of a history, in format 1, and the SQL on them.
//
//   <history>_versions(version_key, the input's columns, valid_from, valid_to, is_current)
//   <history>_latest(version_key, changed_at)    each business key's newest version, current or closed
//   <history>_meta(name, value)                  `format`
//
// The versions are indexed by business key and valid_from. changed_at is in microseconds since 1970, or the plain
// number under time_format=number. With _latest a load reads one version per business key, however long the history.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/bind/schema.h"
#include "engine/storage/format.h"
#include "engine/table/connection.h"
#include "history/dimension.h"

namespace almanac::history {

// The bounds of a stored version. Throws if they are not times.
Interval stored_validity(Value from, Value to, TimeEncoding encoding);

class VersionTables : public VersionStore {
 public:
  static constexpr const char* kVersions = "versions";
  static constexpr const char* kLatest = "latest";

  // `dimension` must outlive it.
  VersionTables(sqlite::Database db, const Identity& table, const Dimension& dimension);

  // `columns` are those of the history itself.
  void create(std::span<const Column> columns);
  // Throws unless the tables are there, in a format that this release knows. Call it before the rest.
  void check();
  // Reads every version, and throws Damaged for the first fault.
  void audit();

  void visit_latest(const std::function<void(const Version&, Instant changed_at)>& visit);
  // Adds a version that was made elsewhere, under `key` unless that is NULL. Throws if it overlaps another.
  void bring_in(Value key, Row given, std::optional<Time> from, std::optional<Time> to);

  void visit_versions(Row of_key, const Visit& visit) override;
  std::int64_t add(Row values, std::optional<Time> from, std::optional<Time> to) override;
  void close(std::int64_t version, Time at) override;
  void overwrite(Row values) override;
  void set_latest(std::optional<std::int64_t> former, std::int64_t version, Instant changed_at) override;

 private:
  std::vector<OwnedValue> in_stored_spelling(Row values);
  std::int64_t insert(Value key, Row values, std::optional<Time> from, std::optional<Time> to);
  // Binds ?1, ?2, ... to a row, of which the statement may use any part.
  sqlite::Statement& with_row(sqlite::Statement& statement, Row values);
  std::string terms(Role role, const char* relation, const char* separator) const;
  std::string select_versions() const;
  Version version_at(const sqlite::Statement& row);
  Value written(std::optional<Time> time);

  sqlite::Database db_;
  const Dimension& dimension_;
  int width_;
  StoredFormat format_;
  std::string versions_, latest_;
  std::vector<Value> row_;
  TimeWriter writer_;
  sqlite::Statement of_key_, neighbours_, insert_, close_, overwrite_, forget_, remember_;
  std::map<std::string, sqlite::Statement> by_spelling_;
};

}  // namespace almanac::history
