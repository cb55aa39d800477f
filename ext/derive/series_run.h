// What one call does to one definition's stored rows. The caller makes it atomic.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "derive/deriver.h"
#include "derive/exports.h"
#include "derive/series_graph.h"

namespace almanac::derive {

// Stored rows that have come, changed or gone.
struct ChangedRows {
  std::vector<OwnedValue> key;
  Interval times;
  bool appended;  // after all that was stored
};

class SeriesRun {
 public:
  SeriesRun(const SeriesTable& table, SeriesGraph& graph, bool all_rows);

  // Recomputes the stored rows in `times`.
  void update(Interval times);
  // Under track_changes, mends every stored row and makes the triggers anew.
  void restart_tracking();
  // Follows what has happened to the rows of `upstream`.
  void follow(const SeriesTable& upstream, SeriesGraph::SeriesLink link, std::span<const ChangedRows> changed);
  // Mends what track_changes, lookback and retention call for, and appends the windows that are complete.
  void advance();
  // Deletes the readings that delete_input_data_after lets go. Nothing can be derived afterwards.
  void delete_old_readings();
  // Exports, and notes what the next run should know.
  void finish();

  std::int64_t added() const { return added_; }
  std::int64_t changed() const { return changed_; }  // added, updated or removed
  std::vector<ChangedRows> take_changes() { return std::move(published_); }

 private:
  void mend_tracked();
  void add_all_stored(ChangedTimes& changes);
  void mend_all(const ChangedTimes& changes);
  void mend(const SeriesPosition& series, std::vector<Interval> changes);
  void take_in_gains(const SeriesPosition& series, Instant mark);
  void recompute(const SeriesPosition& series, WindowRange range);
  void append(const SeriesPosition& series);

  std::int64_t rewrite_touched(const SeriesPosition& series, DerivationPlan& plan, std::span<const Interval> changes,
                               Undecided undecided);
  std::int64_t rewrite(const SeriesPosition& series, WindowDependencies& on, WindowRange range, Undecided undecided);
  void remove(const SeriesPosition& series, WindowRange range);
  void remove_row(const SeriesPosition& series, const SeriesStore::StoredRows& stored, std::size_t position);
  void count_readings(const SeriesPosition& series, WindowRange range);
  void record(Instant time, Row row);
  std::vector<OwnedValue> held_key(const SeriesPosition& series);
  void publish(std::vector<OwnedValue> key, bool appended);

  Groups held_keys(std::uint32_t count);
  std::uint32_t include_stored_series();

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  SeriesGraph& graph_;
  ExecutionContext context_;
  Deriver deriver_;
  RowExports exports_;
  std::vector<std::string> names_;  // of the result's columns
  std::vector<Value> shown_;
  std::optional<bool> counts_readings_;
  std::int64_t added_ = 0;
  std::int64_t changed_ = 0;
  Interval unpublished_{kForever, kBeginning};
  std::vector<ChangedRows> published_;
};

}  // namespace almanac::derive
