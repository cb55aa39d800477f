// What has happened, since an operator last looked, to all the tables that it depends on.
//
// Each table has one ChangeLog, whatever reads it, and each reader a position in it (log_readers.h). Whatever cannot be
// shown to have been noted counts as a change to anything.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/tracking/dependencies.h"

namespace almanac {

// A table whose changes are wanted row by row. Any change to another table is a change to anything.
struct FollowedTable {
  Origin table;
  // Whose values are wanted, under their present names. With none, only rowids are.
  std::vector<std::string> columns = {};
  bool ignores_other_columns = false;     // so that an update which leaves these as they are is no change
  std::optional<std::int64_t> rows = {};  // how many it has at this moment, where that spares a count
};

// What has happened to a followed table. A note comes before its change, which may then have been ignored.
struct RowChanges {
  Origin table;
  std::vector<std::string> columns = {};  // as each_change() gives them, and then the key of a WITHOUT ROWID table
  std::int64_t mark;                      // its highest rowid when the reader last looked
  // The rowids up to the mark that have changed, in order. But once the rows at the mark are deleted, SQLite gives
  // their rowids away with no note: any row may be new that lies above all the old rows that are not listed here.
  std::vector<std::int64_t> rows = {};
  std::int64_t appended = 0;  // how many lie above the mark
  std::int64_t notes = 0;
  std::string is_noted = "0";   // SQL on a row of the table, by its rowid or its key
  std::string noted_keys = {};  // where it has no rowid: a SELECT of the keys that have changed, some more than once
  // Only where values are wanted: VACUUM may have changed the rowids, so any row may be new, and those above mean
  // nothing.
  bool renumbered = false;
  // Only from changes(true): any row may have been updated in its other columns, as too many were to note.
  bool lacks_updates = false;

  bool empty() const { return notes == 0 && appended == 0 && !renumbered && !lacks_updates; }
};

struct PendingChanges {
  // Empty, or why anything may have changed, such as "the table shops has changed".
  std::string unknown;
  // The notes and the appended rows.
  std::int64_t count = 0;
  std::vector<RowChanges> followed = {};

  // Null unless a table of that name is followed.
  const RowChanges* of(const std::string& table) const {
    const auto found = std::ranges::find_if(followed, [&](const RowChanges& each) { return each.table.name == table; });
    return found == followed.end() ? nullptr : &*found;
  }
};

enum class RowEvent : std::uint8_t {
  kDeleted,      // the values that a row had before a DELETE
  kOverwritten,  // before an UPDATE or a REPLACE
  kPresent,      // that a new or changed row has now
};

// Cheap to make.
class Subscription {
 public:
  // Empty if an operator in `schema` can subscribe to these, and otherwise why not: "the input uses ...".
  static std::string obstacle_to_tracking(sqlite::Database db, const std::string& schema,
                                          const Dependencies& dependencies);
  // Empty if the changes to the table can be told by rowid, and otherwise why not.
  static std::string obstacle_to_following(sqlite::Database db, const Origin& table);

  // The readers that have lost the log of this table, as they do when it is rebuilt; of any table, for an empty name.
  // One may be left out, by its Identity::sql().
  static std::vector<Identity> strays(Connection& connection, const std::string& schema, const std::string& table,
                                      const std::string& left_out);

  Subscription(Connection& connection, Identity owner) : connection_(connection), owner_(std::move(owner)) {}

  // Subscribes from now on, in place of any earlier subscription. There must be no obstacle to tracking. `followed` are
  // among the tables; one that cannot be followed counts as any other, and one that is listed again has the columns of
  // both.
  void start(const Dependencies& dependencies, std::span<const FollowedTable> followed = {}) const;
  // The last reader of a table takes its log and its triggers with it.
  void stop() const;
  void rename(const std::string& name) const;
  // Gives a stray a place in the present logs, and lets the old ones go. To it, anything may still have changed.
  void rejoin() const;

  // A second subscription from now on, beside this one. It ends as soon as this one is moved, renamed or stopped.
  Subscription start_successor(const Dependencies& dependencies, std::span<const FollowedTable> followed) const;
  // Goes on from where the successor is. False if that has ended.
  bool hand_over_to(const Subscription& successor) const;

  // Writes nothing. With no subscription, anything may have changed.
  PendingChanges changes(bool may_lack_updates = false) const;
  // Gives the wanted columns of each row that has changed, some more than once: first the old values, in the order of
  // the changes, and then the present ones. `changes` are those of this moment, and all known.
  void each_change(const RowChanges& changes, const std::function<void(RowEvent, Row)>& visit) const;
  // Forgets the changes up to now. It writes nothing if there are none. After a change of schema, only start() does.
  void advance() const;
  // Wipes from the log the notes whose wanted columns `is_erased` accepts. This reader passes over them, and to any
  // other that has yet to read their values, anything may have changed.
  void erase(const std::function<bool(Row)>& is_erased) const;

 private:
  void stop_successors() const;

  Connection& connection_;
  Identity owner_;
};

}  // namespace almanac
