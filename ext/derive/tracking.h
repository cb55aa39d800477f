// The option track_changes. Triggers on the input note the dimensions and the time of each reading that comes, changes
// or goes, in <name>_changes(key1, ..., time). Other tables that the definition's SQL reads, such as calibration
// factors, are under a Subscription: any window may depend on any of their rows.
#pragma once

#include "derive/series_table.h"
#include "engine/tracking/value_log.h"

namespace almanac::derive {

ValueLog change_log(const SeriesTable& table);

class Tracking {
 public:
  explicit Tracking(const SeriesTable& table) : table_(table) {}

  // False where the input is another derive_series, which tells of its changes itself.
  bool uses_triggers() const;

  // The log, unless it is there, and the triggers.
  void create() const;
  // Throws if a trigger has vanished.
  void check() const;
  // Makes the triggers anew, for the input as it is now, and forgets what was noted.
  void restart() const;
  // True if one of the other tables may have changed since the last call.
  bool other_tables_changed() const;

 private:
  void attach() const;
  void watch_other_tables() const;

  const SeriesTable& table_;
};

}  // namespace almanac::derive
