// The output rows of one group. A cell costs O(1) amortised, and a stretch of blank rows that are dropped costs one
// binary search.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "timeseries/cells.h"
#include "timeseries/windows.h"

namespace almanac::timeseries {

// A column of the report that varies with the period.
struct Series {
  enum class Kind : std::uint8_t { kValue, kDifference, kPercent };

  Kind kind;
  std::size_t measure;
  std::size_t type;
  std::size_t base_type = 0;  // what `type` is compared with
};

// What a query asks of a series.
struct Demand {
  bool shown = false;
  bool keeps_row = false;  // a row stays if it has a value here; with no such series, all rows stay
};

class Sheet {
 public:
  // The series begin with the kValue ones, by measure and then by type.
  Sheet(Windows& windows, Cells& cells, std::span<const Series> series, std::span<const Demand> demands,
        InterruptCheck& interrupts);

  // `fiscal_ends` has the group's value of each fiscal end column.
  void open(std::uint32_t group, std::span<const std::uint8_t> fiscal_ends);
  // Moves to the group's next row.
  bool next();

  // The position of the row's period among the output periods.
  std::size_t period() const { return periods_[row_]; }
  // Writes the series that are shown, each at its own position.
  void write(std::span<Value> out) const {
    for (const std::size_t series : shown_) out[series] = columns_[series][row_];
  }

 private:
  // One period type's way through the group's cells.
  struct Cursor {
    std::size_t type;
    bool keeps_row;
    std::span<const Window> windows = {};
    Run run = {};
  };

  bool fill();
  void choose_rows();
  Run advance(Cursor& cursor, std::size_t period) const;
  std::size_t next_period_with_cells(std::size_t after) const;
  std::span<const Value> column(std::size_t series);
  void mark_rows_to_keep();

  Windows& windows_;
  Cells& cells_;
  std::span<const Series> series_;
  InterruptCheck& interrupts_;
  std::vector<std::size_t> shown_;
  std::vector<std::size_t> keepers_;  // the shown ones first
  std::vector<Cursor> cursors_;
  std::size_t most_rows_;

  std::span<const Period> buckets_;
  std::span<const std::uint32_t> numbers_;
  std::size_t next_period_ = 0;

  // A block of rows, worked out column by column.
  std::vector<std::size_t> periods_;
  std::vector<std::vector<Run>> runs_;       // by type
  std::vector<std::vector<Value>> columns_;  // by series; empty until worked out
  std::vector<char> kept_;
  std::size_t row_ = 0;
};

}  // namespace almanac::timeseries
