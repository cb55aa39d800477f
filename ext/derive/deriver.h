// Where each series of one definition stands, and what its windows come to. It writes nothing: runs, live reads,
// retention and almanac_series all build on it. It lasts for one statement.
#pragma once

#include <optional>
#include <vector>

#include "derive/derivation.h"
#include "derive/formulas.h"
#include "derive/marks.h"
#include "derive/source.h"
#include "derive/store.h"

namespace almanac::derive {

// One combination of dimensions.
struct Standing {
  std::uint32_t id;  // in the Source
  std::vector<Value> key;
  std::optional<std::int64_t> newest;  // the last window that is stored
  Instant erased;                      // as Marks::erased
};

// How far the readings of a series go.
struct Reach {
  Instant first = kBeginning;      // the latest of the sources' first readings
  std::optional<Instant> horizon;  // every source that is waited for has come this far; nothing while one is missing
  std::optional<Instant> last;     // the newest reading of any source
  bool waits = true;               // false once max_wait has given up on all of them
};

// For each series, in order and apart: the times at which readings have changed.
using Changes = std::vector<std::vector<Interval>>;

class Deriver {
 public:
  // `for_run` reports doubtful cells. `all_rows` is as for a Source, and is implied while nothing is stored.
  Deriver(const DerivedSeries& table, ExecutionContext& context, bool for_run, bool all_rows = false);

  const Definition& definition() const { return definition_; }
  Source& source();
  Store& store() { return store_; }
  const Marks& marks() const { return marks_; }
  Windows& windows() { return windows_; }

  Standing standing(std::uint32_t series);
  // The first window that is stored. Precondition: one is.
  std::int64_t oldest(const Standing& series);
  Reach reach(const Standing& series, Rigour rigour);

  // The windows after the newest stored one that can be derived, up to `last`, and
  // the timeline to derive them on.
  struct Plan {
    Timeline timeline;
    Range range;
  };
  Plan plan_new(const Standing& series, const Reach& reach, Instant horizon, std::int64_t last);
  // What a run would add. Nothing where no window is complete. Sets `found` to the reach that it went by.
  std::optional<Plan> plan_run(const Standing& series, Reach& found);

  Timeline timeline(const Standing& series, Interval usable, Range limits);
  // The first window that is independent of deleted readings.
  std::int64_t first_intact(const Standing& series);
  // The first window that the option lookback recomputes. Precondition: there is that option, and a stored row.
  std::int64_t first_looked_back(const Standing& series);
  std::int64_t derive(Timeline& on, Range range, Undecided undecided, const Emit& emit);

  // What track_changes has noted since the last run.
  Changes tracked_changes();
  // The earliest reading that a later run can depend on.
  Instant needed_from(const Standing& series, std::span<const Interval> pending);

 private:
  std::optional<Instant> newest_in_input();

  const DerivedSeries& table_;
  const Definition& definition_;
  ExecutionContext& context_;
  Store store_;
  Source::Use use_;
  Marks marks_;
  Formulas formulas_;
  Windows windows_;
  std::optional<Source> source_;
  std::optional<std::optional<Instant>> newest_in_input_;
  std::int64_t empty_windows_ = 0;
};

// Sorts the intervals, and joins those that are no more than `gap` apart.
void coalesce(std::vector<Interval>& intervals, Duration gap);

}  // namespace almanac::derive
