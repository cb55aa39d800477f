// Tracking of all the tables that a result depends on, with a bounded log and proof that nothing was missed.
//
//   <operator>_notes(source, row, steady)   first a heading for each table that is followed row by row, then the notes
//   <operator>_oninsert<n>, _onupdate<n>, _ondelete<n>   the triggers on the nth table
//   <operator>_seal                         a view, never run, that lists the dependencies with a hash of their SQL
//
// Every trigger runs BEFORE, since a RAISE in another trigger can stop one that runs after the row has changed. The
// seal is made last, so a trigger that comes later in sqlite_schema has been dropped and made again. Rows that are
// appended to a followed table cost no note: they are those above its mark.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/storage/storage.h"
#include "engine/tracking/dependencies.h"

namespace almanac {

// What has happened to a table that is followed row by row.
struct RowChanges {
  Origin table;
  std::int64_t mark;  // its highest rowid when the watch began
  // The rowids up to the mark that have changed, in order. But once the rows at the mark are deleted, SQLite gives
  // their rowids away with no note: any row may be new that lies above all the old rows that are not listed here.
  std::vector<std::int64_t> rows = {};
  std::int64_t appended = 0;  // how many lie above the mark
};

struct WatchedChanges {
  // Empty, or why anything may have changed, such as "the table shops has changed".
  std::string unknown;
  // The notes and the appended rows.
  std::int64_t count = 0;
  std::vector<RowChanges> followed = {};
  // Has VACUUM or a dump come by? If that could have done harm, `unknown` says so.
  bool renumbered = false;
};

// Cheap to make.
class TableWatch {
 public:
  static constexpr const char* kLogSuffix = "notes";
  static constexpr const char* kSealSuffix = "seal";
  static constexpr std::int64_t kMostNotes = 10'000;

  // For Module::companions.
  static std::vector<Companion> companions();
  static bool is_companion(std::string_view suffix);
  // Empty if changes to the table can be noted by rowid, and otherwise why not.
  static std::string obstacle_to_following(sqlite::Database db, const Origin& table);

  TableWatch(sqlite::Database db, Identity owner) : db_(db), owner_(std::move(owner)) {}

  // Watches from now on, in place of any earlier watch. `followed` are among the tables, and have no obstacle.
  void start(const Dependencies& dependencies, std::span<const Origin> followed = {}) const;
  // Drops the triggers and the seal.
  void stop() const;
  // Writes nothing. Where there is no watch, anything may have changed.
  WatchedChanges changes() const;
  // Forgets `changes`, which are those of this moment, and all known.
  void advance(const WatchedChanges& changes) const;

 private:
  struct Heading {
    std::size_t position;  // of the table, from 1
    std::int64_t mark;
    bool steady;  // would renumbering leave the rowids up to the mark as they are?
  };

  void create_triggers(const Origin& table, std::size_t position, bool followed) const;
  void write_headings(const std::vector<Heading>& headings, bool names_rowid) const;
  std::vector<Heading> read_log(const std::vector<Origin>& tables, WatchedChanges& changes) const;
  std::string log_sql() const { return owner_.companion_sql(kLogSuffix); }

  sqlite::Database db_;
  Identity owner_;
};

}  // namespace almanac
