// The change log of one table. Plain SQL triggers write it, so that a program without the extension can go on writing.
//
//   almanac_log_<n>(id INTEGER PRIMARY KEY, kind, row, bound, value1, ..., value16)
//   almanac_log_<n>_insert, _update, _delete   the triggers on the table (log_triggers.h)
//   almanac_log_<n>_seal                       a view, never run, with a checksum of the table's definition
//
// The row with the id 0 is the heading: `row` is the highest mark of any reader, `bound` the id at which noting stops,
// `kind` how many more updates are noted that leave the noted columns as they are, and the values are the names of the
// columns that are noted there. Rows above the mark cost no note. Every other row is a note: `row` is a rowid, the
// values are those that the row had, and where it may have gone, `bound` is the next lower rowid. A log has all its
// columns from the start, since no table can be altered inside a run.
//
// The seal is made last, so a trigger that comes later in sqlite_schema has been dropped and made again.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/connection.h"
#include "engine/tracking/tracked_table.h"

namespace almanac {

// Of the SQL of a view or a table, and of the unique indexes that decide what REPLACE removes. A view's own name is
// left out, since that of a companion follows its operator's.
std::int64_t checksum_of_definition(sqlite::Database db, const std::string& schema, const std::string& name);

// Cheap to make.
class ChangeLog {
 public:
  static constexpr std::size_t kValues = 16;

  ChangeLog(sqlite::Database db, std::string schema, std::int64_t number)
      : db_(db), schema_(std::move(schema)), number_(number) {}

  // Those that have a trigger on the table, sound or not.
  static std::vector<ChangeLog> on(sqlite::Database db, const Origin& table);
  // A new one, which notes nothing yet. Its number is above `taken`, which a reader may remember though it is gone.
  static ChangeLog open(sqlite::Database db, const TrackedTable& table, std::int64_t taken);
  // Removes it, and any that could not be dropped before.
  void close(Connection& connection) const;

  std::int64_t number() const { return number_; }
  std::string sql() const { return sqlite::qualified(schema_, name()); }
  // Empty if it has been on the table of that name all along, and that is defined as it was. All that follows needs it.
  std::string problem(const std::string& table) const;

  // The id of the last note, or 0.
  std::int64_t end() const;
  // Has noting stopped for lack of room?
  bool is_full() const;
  void set_heading(std::int64_t mark, std::int64_t bound, std::int64_t updates_elsewhere) const;
  // Deletes the notes up to that id. Once all are gone, ids start at 1 again.
  void trim(std::int64_t position) const;

  // The table's columns whose values are noted, by their place among the values. A free place is empty.
  std::vector<std::string> columns() const;
  // Notes just these from now on, which must be at most kValues. Those that are noted already keep their places.
  void set_columns(const TrackedTable& table, std::span<const std::string> wanted) const;
  // The log's own columns that hold them.
  std::vector<std::string> places_of(std::span<const std::string> wanted) const;
  // Takes the values out of a note.
  void wipe(std::int64_t id) const;

 private:
  std::string name() const;
  void attach(const TrackedTable& table, std::span<const std::string> columns) const;
  void detach() const;

  sqlite::Database db_;
  std::string schema_;
  std::int64_t number_;
};

}  // namespace almanac
