// Where each series of one definition stands, and what its windows come to. It changes no derived row: runs, live
// reads, retention and almanac_series all build on it. It lasts for one statement.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "derive/binding/series_graph.h"
#include "derive/changed_times.h"
#include "derive/derivation.h"
#include "derive/readings/reading_source.h"
#include "derive/readings/series_evaluator.h"
#include "derive/rows/retention_marks.h"
#include "derive/rows/series_notes.h"
#include "derive/rows/series_store.h"

namespace almanac::derive {

// One combination of dimensions.
struct SeriesPosition {
  std::uint32_t id;  // in the ReadingSource
  std::vector<Value> key;
  WindowSequence& windows;             // in its time zone
  std::optional<std::int64_t> newest;  // the last window that is stored
  Instant erased;  // readings before it may have been deleted, by retention or by hand; kBeginning if none were
  Instant marked;  // the same, by hand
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

class Deriver {
 public:
  // Where it reports, all rows are taken to be needed while none is stored.
  Deriver(const SeriesTable& table, SeriesGraph& graph, ExecutionContext& context, SourceUse use = {.reports = false});

  const SeriesTable& table() const { return table_; }
  const SeriesDefinition& definition() const { return definition_; }
  ReadingSource& source();
  SeriesStore& store() { return store_; }
  SeriesNotes& notes() { return notes_; }
  RetentionMarks& marks() { return marks_; }
  InterruptCheck& interrupts() { return context_.interrupts(); }

  SeriesPosition position(std::uint32_t series);
  // Calls work() with that position, and then frees the series' readings. Its errors name the series.
  using Visit = std::function<void(SeriesPosition&)>;
  void visit(std::uint32_t series, const Visit& work);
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
  // The first window whose row a later stage's retention has not deleted. No earlier one is stored again.
  std::int64_t first_kept(const SeriesPosition& series);
  // The first window that the option lookback recomputes. Precondition: there is that option, and a stored row.
  std::int64_t first_looked_back(const SeriesPosition& series);
  // The earliest reading that a later run can depend on.
  Instant needed_from(const SeriesPosition& series);
  // The windows that deleting the readings before `mark` would freeze. Precondition: a row is stored.
  WindowRange frozen_by(const SeriesPosition& series, Instant mark);
  // True if the ends of the index show that no stored row depends on readings from `time` on. Precondition: one is.
  bool is_beyond_stored(const SeriesPosition& series, Instant time);

 private:
  WindowSequence& windows_in(const std::string& zone);
  std::optional<Instant> newest_in_input();
  std::optional<std::vector<Value>> filtered_series();

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  SeriesGraph& graph_;
  ExecutionContext& context_;
  SeriesStore store_;
  SeriesNotes notes_;
  SourceUse use_;
  SeriesEvaluator formulas_;
  std::map<std::string, WindowSequence> windows_;  // by the zone of time_zone_column; "" for the definition's
  std::optional<ReadingSource> source_;
  RetentionMarks marks_;
  std::int64_t empty_windows_ = 0;
};

}  // namespace almanac::derive
