// The triggers that write a ChangeLog. Each runs BEFORE, since a RAISE in another trigger can stop one that runs after
// the row has changed.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "engine/tracking/tracked_table.h"

namespace almanac {

// The numbers are stored.
enum class NoteKind : std::uint8_t {
  kAnyRow = 0,   // there is no telling which rows change
  kWritten = 1,  // the row may be new; the only values are the key of a WITHOUT ROWID table
  kUpdated = 2,
  kDisplaced = 3,  // a new or updated row collides with it, so REPLACE would remove it
  kDeleted = 4,
  kUpdatedElsewhere = 5,  // only in columns that are not noted
};

inline constexpr std::array kLogTriggers{"_insert", "_update", "_delete"};

// `columns` are those to note, as ChangeLog::columns() has them.
void create_log_triggers(sqlite::Database db, const std::string& log, const TrackedTable& table,
                         std::span<const std::string> columns);

}  // namespace almanac
