// One scan of a join's input, in batches, of which it picks the rows that meet `where`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "temporal/join_shape.h"

namespace almanac {

class InputScan {
 public:
  // All must outlive this object.
  InputScan(const JoinInput& input, const ScanLayout& layout, bool ordered, ExecutionContext& context);

  // For the layout's columns, and then any others that `where` reads.
  ScanRequest request;

  // Those that meet `where` and of which keeps(row) is true. The two take turns, so that they warn in input order.
  // They last until the next call.
  template <class Keeps>
  SelectionVector select(const Batch& batch, const Keeps& keeps) {
    select_all(batch.size(), rows_);
    keep_rows_if(rows_, [&](std::uint32_t row) { return (!where_ || meets_where(batch, row)) && keeps(row); });
    return rows_;
  }

 private:
  bool meets_where(const Batch& batch, std::size_t row);

  const ScanLayout& layout_;
  std::optional<RowConditionTest> where_;
  std::vector<Value> row_;
  std::vector<std::uint32_t> rows_;
};

// The chosen rows of some columns of a batch.
class ChosenColumns {
 public:
  explicit ChosenColumns(std::vector<std::size_t> positions);
  // Precondition: the rows ascend. They last as long as the batch, and until the next call.
  Vectors of(const Batch& batch, SelectionVector rows);

 private:
  std::vector<std::size_t> positions_;
  std::vector<Vector> gathered_;
  std::vector<const Vector*> vectors_;
};

// Those of the input's own keys.
std::vector<std::size_t> key_positions(const JoinInput& input, const ScanLayout& layout);

}  // namespace almanac
