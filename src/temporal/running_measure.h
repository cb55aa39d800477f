// One of squash's statistics over the rows that are valid now, as rows come and go in any order. O(log n) per change.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "aggregate/summaries.h"
#include "values/row_order.h"

namespace almanac {

class RunningMeasure {
 public:
  virtual ~RunningMeasure() = default;
  // Precondition, for both: the row's cell is not NULL.
  virtual void enter(std::uint32_t row) = 0;
  virtual void leave(std::uint32_t row) = 0;
  virtual Value result() const = 0;
};

// Of any statistic but kRows. `cells` is by row, holds numbers where the statistic needs them, and must outlive the
// result. `order` is what kFirst and kLast go by.
std::unique_ptr<RunningMeasure> running_measure(Statistic statistic, std::span<const Value> cells, Collation collation,
                                                const RowOrder& order, InterruptCheck& interrupts);

}  // namespace almanac
