// One table and its log, as a reader sees them from its position.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/tracking/change_log.h"
#include "engine/tracking/log_readers.h"
#include "engine/tracking/subscription.h"

namespace almanac {

class LogView {
 public:
  // Precondition: the log has no problem.
  LogView(sqlite::Database db, const std::string& schema, ReaderPosition at);

  // Fills in what is known. Returns why anything may have changed, or nothing.
  std::string read(RowChanges& changes) const;
  void each_change(const RowChanges& changes, const std::function<void(RowEvent, Row)>& visit) const;
  // The ids of the notes, read or not, whose values `is_erased` accepts.
  std::vector<std::int64_t> notes_of(const std::function<bool(Row)>& is_erased) const;

  // The reader's position at this moment. The second is quicker, and takes what read() gave, if that was all.
  ReaderPosition at_end(std::optional<std::int64_t> rows = {}) const;
  ReaderPosition after(const RowChanges& changes) const;

 private:
  std::string read_notes(RowChanges& changes) const;
  bool has_many_updates() const;
  bool survives_renumbering(const RowChanges& changes) const;
  bool has_kept_columns(const RowChanges& changes) const;
  void each_old(const std::function<void(RowEvent, Row)>& visit) const;
  void each_present(const RowChanges& changes, const std::function<void(RowEvent, Row)>& visit) const;
  std::int64_t lowest_top(const RowChanges& changes) const;
  ReaderPosition moved_on() const;

  // SQL. The first two are conditions on a row of the table. `among` narrows the notes, as " AND kind = 1" does.
  std::string is_noted(const std::string& among = {}) const;
  std::string is_above(std::int64_t rowid) const;
  std::string from_unread() const;
  std::string noted_keys(const std::string& among = {}) const;
  std::vector<std::string> places() const { return log_.places_of(at_.columns); }
  std::size_t width() const;

  sqlite::Database db_;
  ReaderPosition at_;
  TrackedTable table_;
  ChangeLog log_;
};

// PRAGMA schema_version.
std::int64_t schema_version_of(sqlite::Database db, const std::string& schema);

}  // namespace almanac
