// Keeps the logs of one schema in step with their readers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/tracking/change_log.h"
#include "engine/tracking/log_readers.h"

namespace almanac {

// Cheap to make.
class LogKeeper {
 public:
  LogKeeper(Connection& connection, std::string schema)
      : connection_(connection), db_(connection.db()), schema_(std::move(schema)), readers_(db_, schema_) {}

  const LogReaders& readers() const { return readers_; }
  ChangeLog log_of(const ReaderPosition& at) const { return {db_, schema_, at.log}; }
  bool is_sound(const ReaderPosition& at) const { return at.log != 0 && log_of(at).problem(at.source).empty(); }
  // The table's one sound log, which may be new.
  ChangeLog log_for(const TrackedTable& table) const;

  // `at` says who reads what. It is given a place at the end of the table's log. `rows` is as in FollowedTable.
  ReaderPosition join(ReaderPosition at, std::optional<std::int64_t> rows) const;
  // Stores a position that is at the end of its log.
  void move(const ReaderPosition& at) const;
  // Returns where the reader was.
  std::vector<ReaderPosition> remove(const std::string& reader) const;
  // After the reader that is `at` there has come or gone.
  void adapt(const ReaderPosition& at) const;

  // To those readers, anything may have changed. They no longer hold the log back.
  void cut_off(const ChangeLog& log, const std::function<bool(const ReaderPosition&)>& has_missed_notes) const;
  // After positions have moved or gone: keeps just the notes that some reader needs.
  void trim(const ChangeLog& log) const;

 private:
  void cut_off_laggards(const ChangeLog& log) const;

  Connection& connection_;
  sqlite::Database db_;
  std::string schema_;
  LogReaders readers_;
};

}  // namespace almanac
