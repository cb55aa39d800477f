// Two drivers for a frame that slides over single rows.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "aggregate/function.h"

namespace almanac {

// The aggregate of ranges of rows that are all in memory. While both edges move forward a range costs its new rows and
// a constant, however much it overlaps the last one. The rows are aggregated in panes, which slide:
//
//   rows    . . . . . . . . . . . . . . . . . . .
//   range         [ head | pane | pane | new pane )
class RangeAggregate {
 public:
  RangeAggregate(const AggregateFunction& function, const AggregateSettings& settings);

  // Of the rows from `begin` up to `end`. The result lasts until the next call. `input` must hold the same rows at
  // every call, until restart().
  Value over(const AggregateInput& input, std::size_t begin, std::size_t end);
  void restart();

 private:
  StateId fold(const AggregateInput& input, std::size_t begin, std::size_t end);

  std::unique_ptr<AggregateStates> states_;
  bool holistic_;
  std::unique_ptr<AggregateWindow> window_;
  std::deque<std::size_t> starts_;  // of the panes in the window
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

// The aggregate of a queue of values, for an SQL window function that takes neither keys nor places. SQLite does not
// say whether it will ever remove a row, so a small state's values are kept, at 9 bytes or fewer each, and become
// states only when the first is removed.
class QueueAggregate {
 public:
  QueueAggregate(const AggregateFunction& function, const AggregateSettings& settings);

  void push(Value value);
  // Precondition: it is the oldest value.
  void pop(Value value);
  Value value();

 private:
  static constexpr StateId kOneRow = 0;
  static constexpr StateId kNewer = 1;

  StateId one_row(Value value);

  std::unique_ptr<AggregateStates> states_;
  bool holistic_;
  std::unique_ptr<AggregateWindow> older_;
  std::size_t older_size_ = 0;
  std::vector<char> newer_;  // packed
};

}  // namespace almanac
