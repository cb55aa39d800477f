// Writes the rows of one definition, and keeps account of what it changed.
//
// A row is *kept* where it differed from its readings when tracking began: they may have been thinned, or the formula
// changed. A digest of what the readings gave then is noted, and the row stays for as long as they give the same.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "derive/rows/deriver.h"
#include "derive/rows/exports.h"

namespace almanac::derive {

// Stored rows of one series that have changed or gone, or come before its newest.
struct ChangedRows {
  std::vector<OwnedValue> key;
  Interval times = {kForever, kBeginning};
  Interval removed = {kForever, kBeginning};
};

class SeriesWriter {
 public:
  SeriesWriter(Deriver& deriver, Diagnostics& diagnostics);

  // Adds the windows that are complete, and moves `series` on.
  void append(SeriesPosition& series);
  // Computes the stored windows of `range` again, kept or not, whether or not the readings still call for them.
  void recompute(const SeriesPosition& series, WindowRange range);
  // Would that change a row?
  bool differs(const SeriesPosition& series, WindowRange range);
  // Leaves the rows that `changes` touch, from the window `least` to the newest, as a first run would make them.
  void mend(const SeriesPosition& series, std::vector<Interval> changes, std::int64_t least = INT64_MIN);
  // Changes nothing, but keeps each row that mend() would change, and returns their times.
  std::vector<Instant> keep(const SeriesPosition& series, std::vector<Interval> changes, std::int64_t least);

  void export_rows() { exports_.send(deriver_.interrupts()); }
  std::int64_t added() const { return added_; }
  std::int64_t changed() const { return changed_; }  // added, updated or removed
  std::vector<ChangedRows> take_changes() { return std::move(published_); }

 private:
  template <class Work>
  Digests survey(const Work& work);
  template <class Work>
  void write(const SeriesPosition& series, const Work& work);
  template <class Work>
  void publishing(const SeriesPosition& series, const Work& work);
  bool leaves(Instant time, std::uint64_t digest);

  void mend_rows(const SeriesPosition& series, std::vector<Interval> changes, std::int64_t least);
  void recompute_rows(const SeriesPosition& series, WindowRange range);
  std::int64_t rewrite_touched(const SeriesPosition& series, DerivationPlan& plan, std::span<const Interval> changes,
                               Undecided undecided);
  std::int64_t rewrite(const SeriesPosition& series, WindowDependencies& on, WindowRange range, Undecided undecided);
  void remove(const SeriesPosition& series, WindowRange range);
  void remove_row(const SeriesPosition& series, const SeriesStore::StoredRows& stored, std::size_t position);
  void record(Instant time, Row row);

  Deriver& deriver_;
  const SeriesDefinition& definition_;
  SeriesStore& store_;
  Diagnostics& diagnostics_;
  RowExports exports_;
  std::vector<std::string> names_;  // of the result's columns
  std::vector<Value> shown_;
  Digests kept_;          // of the series at hand; 0 where the readings gave no row
  bool surveys_ = false;  // is each row that differs to be kept?
  std::int64_t added_ = 0;
  std::int64_t changed_ = 0;
  ChangedRows unpublished_;
  std::vector<ChangedRows> published_;
};

}  // namespace almanac::derive
