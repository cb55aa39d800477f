// Where each series of one definition stands, and what its windows come to. It changes no derived row: runs, live
// reads, retention and almanac_series all build on it. It lasts for one statement.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "derive/derivation.h"
#include "derive/reading_counts.h"
#include "derive/reading_source.h"
#include "derive/retention_marks.h"
#include "derive/series_graph.h"
#include "derive/series_store.h"
#include "derive/sql_formulas.h"

namespace almanac::derive {

// One combination of dimensions.
struct SeriesPosition {
  std::uint32_t id;  // in the ReadingSource
  std::vector<Value> key;
  WindowSequence& windows;             // in its time zone
  std::optional<std::int64_t> newest;  // the last window that is stored
  Instant erased;                      // as RetentionMarks::erased
};

// How far the readings of a series go.
struct SeriesExtent {
  Instant first = kBeginning;      // the latest of the sources' first readings; under max_wait the earliest
  std::optional<Instant> horizon;  // every source that is waited for has come this far; nothing while one is missing
  std::optional<Instant> last;     // the newest reading of any source
  bool waits = true;               // false once max_wait has given up on all of them

  Undecided undecided() const { return waits ? Undecided::kStop : Undecided::kGuess; }
};

// Windows to derive, and what they may be derived from.
struct DerivationPlan {
  WindowDependencies dependencies;
  WindowRange range;
};

// For each series, in order and apart: the times at which readings have changed.
using ChangedTimes = std::vector<std::vector<Interval>>;

class Deriver {
 public:
  // `for_run` reports doubtful cells. `all_rows` is as for a ReadingSource, and is implied while nothing is stored.
  Deriver(const SeriesTable& table, SeriesGraph& graph, ExecutionContext& context, bool for_run, bool all_rows = false);

  const SeriesTable& table() const { return table_; }
  const SeriesDefinition& definition() const { return definition_; }
  ReadingSource& source();
  SeriesStore& store() { return store_; }
  const RetentionMarks& marks() const { return marks_; }
  ReadingCounts& counts() { return counts_ ? *counts_ : counts_.emplace(table_); }

  SeriesPosition position(std::uint32_t series);
  // The dimensions as JSON, as the series' rows hold them.
  std::string stored_name(Row key);
  // Under time_zone_column, notes in <name>_meta that the series' rows are in its present zone.
  void note_zone(const SeriesPosition& series);
  // The first window that is stored. Precondition: one is.
  std::int64_t oldest(const SeriesPosition& series);
  SeriesExtent extent(const SeriesPosition& series, Exactness exactness);

  // The windows after the newest stored one that can be derived, up to `last`.
  DerivationPlan plan_new(const SeriesPosition& series, const SeriesExtent& extent, Instant horizon, std::int64_t last);
  // What a run would add. Nothing where no window is complete. Sets `found` to the extent that it went by.
  std::optional<DerivationPlan> plan_run(const SeriesPosition& series, SeriesExtent& found);
  // The stored windows that can be computed again, whether or not the readings still call for them.
  DerivationPlan plan_stored(const SeriesPosition& series);
  std::int64_t derive(WindowDependencies& on, WindowRange range, Undecided undecided, const EmitRow& emit);

  WindowDependencies dependencies(const SeriesPosition& series, Interval usable, WindowRange limits);
  // The first window that is independent of deleted readings.
  std::int64_t first_intact(const SeriesPosition& series);
  // The first window that the option lookback recomputes. Precondition: there is that option, and a stored row.
  std::int64_t first_looked_back(const SeriesPosition& series);
  // The earliest reading that a later run can depend on.
  Instant needed_from(const SeriesPosition& series, std::span<const Interval> pending);

  // What track_changes has noted since the last run.
  ChangedTimes tracked_changes();
  // True if the ends of the index show that no stored row depends on readings from `time` on. Precondition: one is.
  bool is_beyond_stored(const SeriesPosition& series, Instant time);
  // In order, the time of each reading in slices that have gained some since they were counted, where deleting those
  // before `mark` would end the chance to compute a window again. Precondition: a row is stored.
  std::vector<Interval> gains_before(const SeriesPosition& series, Instant mark);
  // Takes the readings that another definition has deleted out of the counts, where they would hide a gain.
  void discount_erased(Row key);

 private:
  WindowSequence& windows_in(const std::string& zone);
  std::int64_t first_kept(const SeriesPosition& series);
  std::optional<Instant> newest_in_input();

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  SeriesGraph& graph_;
  ExecutionContext& context_;
  SeriesStore store_;
  SourceUse use_;
  RetentionMarks marks_;
  SqlFormulas formulas_;
  std::map<std::string, WindowSequence> windows_;  // by the zone of time_zone_column; "" for the definition's
  std::optional<ReadingSource> source_;
  std::optional<ReadingCounts> counts_;
  std::optional<std::optional<Instant>> newest_in_input_;
  std::int64_t empty_windows_ = 0;
};

// Sorts the intervals, and joins those that are no more than `gap` apart.
void coalesce(std::vector<Interval>& intervals, Duration gap);

}  // namespace almanac::derive
