// What one call does to one definition's stored rows. The caller makes it atomic.
#pragma once

#include <optional>
#include <vector>

#include "derive/deriver.h"
#include "derive/exports.h"
#include "derive/links.h"

namespace almanac::derive {

// Stored rows that have come, changed or gone.
struct Notice {
  std::vector<OwnedValue> key;
  Interval times;
  bool appended;  // after all that was stored
};

class Run {
 public:
  Run(const DerivedSeries& table, bool all_rows);

  // Recomputes the stored rows in `times`.
  void update(Interval times);
  // Follows what has happened to the rows of `upstream`.
  void follow(const DerivedSeries& upstream, Links::Link link, std::span<const Notice> notices);
  // Mends what track_changes and lookback call for, and appends the windows that are complete.
  void advance();
  // Deletes the readings that delete_input_data_after lets go. Nothing can be derived afterwards.
  void delete_old_readings();
  // Exports, and notes what the next run should know.
  void finish();

  std::int64_t added() const { return added_; }
  std::int64_t changed() const { return changed_; }  // added, updated or removed
  std::vector<Notice> take_notices() { return std::move(notices_); }

 private:
  void mend_all(const Changes& changes);
  void mend(const Standing& series, std::vector<Interval> changes);
  std::int64_t rewrite_touched(const Standing& series, Deriver::Plan& plan, std::span<const Interval> changes,
                               Undecided undecided);
  void recompute(const Standing& series, Range range);
  Deriver::Plan plan_stored(const Standing& series, const Reach& reach);
  std::int64_t rewrite(const Standing& series, Timeline& timeline, Range range, Undecided undecided);
  void remove(const Standing& series, Range range);
  void remove_row(const Standing& series, const Store::Stretch& stored, std::size_t position);
  void append(const Standing& series);
  void warn_about_sources(const Standing& series);
  void warn_missing(Row key, std::size_t source);
  void record(Instant time, Row row);
  std::vector<OwnedValue> held_key(const Standing& series);
  void publish(std::vector<OwnedValue> key, bool appended);
  Groups held_keys(std::uint32_t count);
  std::uint32_t include_stored_series();
  Interval labels_of(Range range);

  const DerivedSeries& table_;
  const Definition& definition_;
  ExecutionContext context_;
  Deriver deriver_;
  Exports exports_;
  std::vector<std::string> names_;  // of the result's columns
  std::int64_t added_ = 0;
  std::int64_t changed_ = 0;
  Interval unpublished_{kForever, kBeginning};
  std::vector<Notice> notices_;
};

}  // namespace almanac::derive
