// A join in which each row of the first input finds at most one row of each other, for an operator that takes its
// batches. The first input is never kept: its vectors pass through, and those of the others are looked up.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "engine/columns/time_column.h"
#include "engine/query/many_to_one_join.h"
#include "temporal/join_rows.h"

namespace almanac {

// Reads something in each row of a scan's batches, on the calling thread.
template <class T>
struct RowReading {
  std::function<void(const Batch&)> start;
  std::function<T(std::size_t row)> of_row;
};

class BatchJoin {
 public:
  // Does the reader want no column but the inputs', and is each join an inner or a left one?
  static bool can_serve(const JoinShape& shape, const ExecutionContext& context);

  // Only the layouts of `rows` are used. All must outlive this object.
  BatchJoin(const JoinShape& shape, const JoinRows& rows, ExecutionContext& context);

  // Reads the next input after the first. A row with no interval is left out. False if a row of the first could then
  // match several; what the inputs have raised so far is then forgotten.
  bool load(ManyToOneJoin::Versions versions, bool ordered, const RowReading<std::optional<Interval>>& intervals);

  // Goes through the first input, and gives the batches to the context's Handover. `plain_dates` is given where a date
  // is just the time in that column.
  void hand_over(const RowReading<KeyDates>& dates, const std::optional<TimeColumn>& plain_dates) const;

 private:
  class LookUpStage;

  const JoinShape& shape_;
  const JoinRows& rows_;
  ExecutionContext& context_;
  std::vector<ManyToOneJoin> joins_;  // from the second input on
};

}  // namespace almanac
