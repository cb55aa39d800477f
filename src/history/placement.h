// Where the rows that one load has for a business key go among that key's events.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "history/revision.h"

namespace almanac::history {

// A column that the history gained when it already had rows, which are NULL in it for want of a value.
struct AddedColumn {
  std::size_t attribute;
  Instant newest_row;  // of the history, at that time
};

// What a load needs to know of the history as a whole.
struct LoadFacts {
  Time time;
  Instant last_change = kBeginning;  // of any key, for rows without times of their own
  std::vector<AddedColumn> added_columns = {};
  KeyEvents exports = {};         // under snapshots: all of them, with those of this load
  KeyEvents loaded_exports = {};  // those of this load
};

// A row of the input, as an event: kRow or kDeleted.
struct LoadedRow {
  KeyEvent event;
  bool own_time;  // else that of the load stands in, and the row counts only if it changes something
};

class RowPlacement {
 public:
  // `rows` are in order of time, with at most one at each; none if the key is absent from the input. `key` names the
  // business key in errors. All must outlive it.
  RowPlacement(const Dimension& dimension, const LoadFacts& facts, Row key, std::span<const LoadedRow> rows);

  TimelineReach reach() const;
  KeyRevision::Touched apply(KeyTimeline& timeline, RowPool& pool);

 private:
  void fill_added_column(AddedColumn column);
  void fill_first_value(AddedColumn column);
  bool reaches_past_timeline() const;
  KeyEvent filled(KeyEvent row);
  void place_at_load_time();
  void place_own_times();
  void place_exports();
  void close_absent();
  void set_value(KeyEvent& event, std::size_t attribute, Value value);
  void merge(std::span<const LoadedRow> rows);
  bool same_state(const KeyEvent* before, const KeyEvent& event, bool type0_too) const;
  [[noreturn]] void too_early(Instant last_change) const;

  const Dimension& dimension_;
  const LoadFacts& facts_;
  Row key_;
  std::span<const LoadedRow> rows_;
  KeyTimeline* timeline_ = nullptr;
  RowPool* pool_ = nullptr;
  bool touched_ = false;
  bool needs_whole_key_ = false;
};

}  // namespace almanac::history
