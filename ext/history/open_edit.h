// The rows of one INSERT into a history. They make one entry in its list of loads, and are undone together.
//
// SQLite hands over one row at a time, and does not say where a statement ends. One of several rows has a savepoint or
// a transaction of its own, whose end is heard. One of a single row may have neither, but it counts its change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "history/history_writer.h"
#include "history/revision.h"
#include "history/time_reader.h"
#include "values/key.h"

namespace almanac::history {

class OpenEdit {
 public:
  // `definition` must outlive it.
  OpenEdit(Connection& connection, const Identity& table, const HistoryDefinition& definition);

  // A plain INSERT brings in a version, and INSERT OR REPLACE overwrites its stretch of time. Whole or not at all.
  void add(const Change& change);

  // Is a row that comes now of the same statement?
  bool goes_on() const;
  bool is_ended_by(TransactionEvent event) const;

 private:
  // One run of a statement. Its address may have been that of another.
  struct StatementRun {
    const void* statement;
    int number;
    std::string sql;
    bool operator==(const StatementRun&) const = default;
  };

  std::vector<StatementRun> runs() const;
  std::int64_t counted_changes() const;
  Version version_of(Row values);
  void record(const Version& version, bool changed);

  Connection& connection_;
  HistoryWriter writer_;
  KeyRevision revision_;
  TimeReader times_;
  Conformer conformer_;
  FieldEncoder encoder_;
  KeyTable changed_keys_;

  std::vector<StatementRun> runs_;
  std::int64_t total_changes_ = 0;  // of the connection, after the last row
  bool busy_ = false;
};

}  // namespace almanac::history
