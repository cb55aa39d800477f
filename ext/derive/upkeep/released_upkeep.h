// What format 1, of releases 0.1 and 0.2, noted for later runs. The first run takes it over and removes it.
//
//   <name>_changes(key1, ..., time)           under track_changes: each reading that came, changed or went
//   <name>_counted(series, since, readings)   under retention: how many readings were counted from `since`, in
//                                             microseconds, until the series' next row
#pragma once

#include <span>
#include <vector>

#include "derive/rows/deriver.h"

namespace almanac::derive {

class ReleasedUpkeep {
 public:
  static constexpr const char* kCounts = "counted";
  // False too where a table of the user's has the name.
  static bool has_counts(const SeriesTable& table);
  // Removes what is noted of one series. Call it while the series still has its rows.
  static void erase(const SeriesTable& table, SeriesNotes& notes, Row key);

  explicit ReleasedUpkeep(Deriver& deriver);

  bool was_tracked() const { return was_tracked_; }
  ChangedTimes changes();
  // A time in each of the series' `changes`, and in each window that has gained readings since they were counted.
  std::vector<Instant> uncounted(const SeriesPosition& series, std::span<const Interval> changes);
  // Leaves the definition in the present format.
  void remove() const;

 private:
  Deriver& deriver_;
  const SeriesTable& table_;
  bool was_tracked_;
  sqlite::Statement counts_;
};

}  // namespace almanac::derive
