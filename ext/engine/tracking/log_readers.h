// Where each reader stands, in the table almanac_log_readers: a row for each table, view and operator that it depends
// on. The columns are the members of ReaderPosition.
//
// VACUUM and .dump may renumber the rows of a table that does not declare its rowid. These rows are written with
// negative rowids, so whatever has renumbered any table has made them positive. For that this table has no index, and a
// CHECK: VACUUM INTO from a read-only file renumbers only the tables that have one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/connection.h"

namespace almanac {

struct ReaderPosition {
  std::string reader;
  std::string source;
  std::int64_t log = 0;  // its number; 0 for a view or an operator
  // Of the definition of a view or an operator; of a table, TrackedTable::checksum_of_unnumbered().
  std::int64_t checksum = 0;

  bool followed = false;
  bool ignores_other_columns = false;     // stored as 2 in `followed`
  std::vector<std::string> columns = {};  // whose values are wanted, and then the key of a WITHOUT ROWID table
  bool names_rowid = false;               // so that renumbering may change the reader's result

  std::optional<std::int64_t> position = {};  // the id of the last note that it has read; nothing if it has missed some
  std::int64_t mark = INT64_MIN;              // the table's highest rowid then
  bool steady = false;                        // would renumbering leave the rowids up to the mark as they are?
  std::int64_t rows = 0;                      // at the last count
  std::int64_t churn = 0;                     // the changes since that count
  std::int64_t filled = 0;                    // TrackedTable::last_filled_column()
  std::int64_t schema_version = 0;

  std::int64_t rowid = 0;  // 0 while it is not stored
  bool renumbered() const { return rowid > 0; }
  // Any change to the table is then a change to anything.
  void stop_following() {
    followed = ignores_other_columns = false;
    columns.clear();
  }
  // How many notes are kept for it. A reader of values cannot find again in the table what they tell.
  std::int64_t capacity() const { return columns.empty() ? capacity_for_rowids() : 10'000 + 2 * (rows + churn); }
  // How many of those that only say which row has changed. More are worth less than a look at all the rows.
  std::int64_t capacity_for_rowids() const { return std::max<std::int64_t>(10'000, followed ? rows / 16 : 0); }
};

// Cheap to make.
class LogReaders {
 public:
  LogReaders(sqlite::Database db, std::string schema) : db_(db), schema_(std::move(schema)) {}

  std::vector<ReaderPosition> of_reader(const std::string& reader) const;
  std::vector<ReaderPosition> of_readers_starting(const std::string& prefix) const;
  // Of all tables, if the name is empty.
  std::vector<ReaderPosition> of_table(const std::string& table) const;
  std::vector<ReaderPosition> of_log(std::int64_t log) const;
  std::int64_t highest_log() const;

  void add(const ReaderPosition& position) const;
  // Leaves it as renumbered as it was.
  void update(const ReaderPosition& position) const;
  // The table goes with its last row.
  void remove(const ReaderPosition& position, Connection& connection) const;

 private:
  std::string sql() const;
  std::vector<ReaderPosition> select(const std::string& condition, Value value) const;
  void write(const ReaderPosition& at, std::int64_t rowid) const;

  sqlite::Database db_;
  std::string schema_;
};

}  // namespace almanac
