// The measures of temporal_squash over the rows that are valid at one time, for just the columns that the query uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/aggregation/measures.h"
#include "engine/scan/scan_layout.h"
#include "temporal/running_measure.h"

namespace almanac {

class ValidTotals {
 public:
  // The measures' columns in the result begin at `first_column`.
  ValidTotals(std::span<const Measure> measures, std::size_t first_column, const std::vector<SortTerm>& order,
              const NumberFormat& numbers, ExecutionContext& context);

  // What add() needs of the input.
  const std::vector<std::size_t>& columns() const { return columns_; }
  bool ordered() const { return ordered_; }

  // Rows are numbered in the order of add(). finish() follows the last.
  void add(Row row, const ScanLayout& layout);
  void finish(const Input& input);

  void enter(std::uint32_t row);
  void leave(std::uint32_t row);
  // An error names the column and, by `key`, the group.
  void write(std::span<Value> row, const Input& input, RowKey key) const;

 private:
  // An input column, as numbers or as it is, with NULL for every blank.
  struct Cells {
    std::size_t column;
    bool as_numbers;
    std::vector<Value> by_row = {};
  };
  struct Output {
    std::size_t column;
    Statistic statistic;
    std::size_t cells;
    std::unique_ptr<RunningMeasure> running = {};
  };

  const NumberFormat& numbers_;
  ExecutionContext& context_;
  bool ordered_ = false;
  RowOrder order_{{}};
  std::vector<std::size_t> columns_;
  Arena arena_;
  std::vector<Cells> cells_;
  std::vector<Output> outputs_;
  std::optional<std::size_t> count_column_;
  std::int64_t valid_ = 0;
};

}  // namespace almanac
