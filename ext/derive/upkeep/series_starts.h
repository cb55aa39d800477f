// Deleting a series' oldest readings by hand is retention: it sets the series' mark, and no row changes for it.
//
// The time of the first reading is noted, for each source or under max_wait for all together. Once no reading is there
// any more, the change log says which were deleted and which were moved. Without a log, all are taken as deleted.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "derive/upkeep/frozen_windows.h"
#include "derive/upkeep/series_writer.h"
#include "derive/upkeep/tracking.h"

namespace almanac::derive {

class SeriesStarts {
 public:
  SeriesStarts(Deriver& deriver, SeriesWriter& writer, Tracking& tracking, Diagnostics& diagnostics);

  // The time from which the series' rows were called for when it was last noted; kForever if it had no readings.
  std::optional<Instant> noted(const SeriesPosition& series);
  // Notes the first readings as they are now, and returns what noted() then gives.
  Instant note(const SeriesPosition& series) { return note_from(series, noted_firsts(series)); }
  // Where nothing was noted: there was a reading at `time`, if none is left that is as early.
  void suppose(const SeriesPosition& series, Instant time);

  // If the oldest readings have been deleted, moves the mark, in `series` too. A run has removed those in `removed`,
  // which is no deletion. Precondition: a row is stored.
  void mark_deletions(SeriesPosition& series, std::span<const Interval> removed = {});

 private:
  // The sources that share a first reading are a group.
  std::size_t groups() const { return definition_.rules.max_wait ? 1 : definition_.sources(); }
  std::size_t group_of(std::uint16_t source) const { return definition_.rules.max_wait ? 0 : source; }
  // Retention has deleted all of the group's readings before this time.
  Instant expired(const SeriesPosition& series, std::size_t group) const;
  // kForever if there is none.
  Instant first_from(const SeriesPosition& series, std::size_t group, Instant from);
  // By group; kBeginning where it is not known.
  std::vector<Instant> noted_firsts(const SeriesPosition& series);
  Instant note_from(const SeriesPosition& series, std::vector<Instant> firsts);

  // Each gives the group's mark, or kBeginning for none.
  Instant logged_mark(const SeriesPosition& series, std::size_t group, Instant first);
  Instant likely_mark(const SeriesPosition& series, std::size_t group, Instant first);

  Deriver& deriver_;
  const SeriesDefinition& definition_;
  SeriesWriter& writer_;
  Tracking& tracking_;
  Diagnostics& diagnostics_;
};

}  // namespace almanac::derive
