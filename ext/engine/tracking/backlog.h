#pragma once

#include <cstdint>

#include "engine/core/connection.h"

namespace almanac {

// How much a subscriber has to read of the table whose values it follows. It may decide a speed, but never a result.
struct Backlog {
  std::int64_t notes = 0;
  std::int64_t table_rows = 0;  // roughly, when it last looked
};

// Unlike Subscription::changes(), it costs the same however many notes there are.
Backlog backlog_of(sqlite::Database db, const Identity& reader);
// Roughly, the nanoseconds that Subscription::changes() would take to read the notes and count the appended rows.
double cost_of_finding_changes(sqlite::Database db, const Identity& reader);

}  // namespace almanac
