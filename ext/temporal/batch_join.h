// A join in which each row of the first input finds at most one row of each other, for an operator that takes its
// batches. The first input is never kept: its vectors pass through, and those of the others are looked up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/query/many_to_one_join.h"
#include "temporal/join_rows.h"
#include "vector/encoder.h"

namespace almanac {

class BatchJoin {
 public:
  // Does the reader want no column but the inputs', and is each join an inner or a left one?
  static bool can_serve(const JoinShape& shape, const ExecutionContext& context);

  // Only the layouts of `rows` are used. All must outlive this object.
  BatchJoin(const JoinShape& shape, const JoinRows& rows, ExecutionContext& context);

  // Reads the next input after the first. `interval_of` gives nothing for a row to leave out. False if a row of the
  // first could then match several; what the inputs have raised so far is then forgotten.
  bool load(ManyToOneJoin::Versions versions, bool ordered,
            const std::function<std::optional<Interval>(Row)>& interval_of);

  struct FactDates {
    std::function<KeyDates(Row)> of_row;   // which raises nothing unless it gives a blank
    std::span<const std::size_t> columns;  // that they depend on
    const TimeFormat* format;              // of those, where a date is just the time in its cell; else null
  };
  // Goes through the first input, and gives the batches to the context's Handover.
  void hand_over(const FactDates& dates);

 private:
  Row row_of(const Batch& batch, std::size_t row);
  void read_dates(const Batch& batch, const FactDates& dates);
  void read_dates_where(const Batch& batch, const FactDates& dates, RowConditionTest& where);
  void fill(JoinColumn source, const Batch& batch, Vector& out);
  void look_up(std::size_t input, const Batch& batch);

  const JoinShape& shape_;
  const JoinRows& rows_;
  ExecutionContext& context_;
  std::vector<ManyToOneJoin> joins_;  // from the second input on

  // For each row of the batch at hand that is left: its dates, and by input its row, of which the first is the batch's.
  std::vector<KeyDates> dates_;
  std::vector<std::vector<std::uint32_t>> found_;

  std::vector<Value> row_;
  std::vector<Vector> keys_;
  EntryMemo<KeyDates> entry_dates_;
  DictionaryEncoder encoder_;
  Vector encoded_;
};

}  // namespace almanac
