// What one call does to one definition's stored rows. The caller makes it atomic.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "derive/binding/series_graph.h"
#include "derive/upkeep/series_starts.h"

namespace almanac::derive {

// What a run has done to rows that another definition reads.
struct UpstreamChanges {
  SeriesPointer from;
  SeriesGraph::SeriesLink link;
  std::vector<ChangedRows> rows;
};

// What becomes of a run's warnings, and of those that its definition had.
enum class Warnings : std::uint8_t { kReplace, kAdd, kIgnored };

class SeriesRun {
 public:
  // For almanac_redefine: the next run is to change no row for the new definition's sake.
  static void expect_other_rows(const SeriesTable& table, bool has_rows);

  // It upgrades a definition that a release has stored.
  SeriesRun(const SeriesTable& table, SeriesGraph& graph, Warnings warnings, bool all_rows = false);

  // Mends the stored rows for what has happened upstream and, under track_changes, to any reading.
  void catch_up(std::span<const UpstreamChanges> upstream);
  // Recomputes what lookback calls for, and appends the windows that are complete. Call catch_up() first.
  void advance();
  // Recomputes the stored rows in `times`.
  void update(Interval times);
  // Notes that the changes up to now are dealt with. Call it before anything else can change a reading.
  void acknowledge();
  // Exports, and notes what the next run should know.
  void finish();

  // For retention: counts the present value of each reading before `limit`. Returns the times of those that can no
  // longer be counted. Call catch_up() first.
  std::vector<Instant> count_before(SeriesPosition& series, Instant limit);
  // For retention: notes what it has left of the series' readings.
  void note_remains(const SeriesPosition& series);
  void note_all_remains();
  // Has it kept rows that may lack a change to their readings?
  bool found_stale_rows() const { return found_stale_rows_; }

  Deriver& deriver() { return deriver_; }
  SeriesWriter& writer() { return writer_; }

 private:
  void upgrade();
  void follow_untracked(std::span<const UpstreamChanges> upstream);
  void load_touched(const ChangedTimes& changes);
  void follow_tracked(std::span<const UpstreamChanges> upstream);
  void follow(SeriesPosition& series, std::vector<Interval> changes, std::span<const Interval> removed);
  void compare(SeriesPosition& series, Instant noted_start, std::span<const Interval> removed);
  void rebuild(SeriesPosition& series);
  void adopt(SeriesPosition& series, bool is_counted);

  std::int64_t first_wanted(const SeriesPosition& series);
  void visit_stored(const Deriver::Visit& visit);
  Groups held_keys(std::uint32_t count);

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  std::shared_ptr<const Findings> earlier_warnings_;
  ExecutionContext context_;
  Deriver deriver_;
  SeriesWriter writer_;
  Tracking tracking_;
  FrozenWindows frozen_;
  SeriesStarts starts_;
  bool was_empty_;
  bool is_uncounted_;
  std::uint32_t read_series_ = 0;  // how many have readings; others are numbered after them
  bool is_current_ = false;        // are all tracked changes dealt with?
  bool is_unchecked_ = false;      // has the definition been upgraded or redefined since its last run?
  bool found_stale_rows_ = false;
};

}  // namespace almanac::derive
