// squash's usual way: one pass over the input, with memory for each group. The detail rows come first, and then each
// level of subtotals, which is worked out only when it is reached.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "aggregate/grouping_set.h"
#include "engine/stored/cell_keys.h"
#include "squash/group_results.h"
#include "vector/grouper.h"

namespace almanac {

class HashGrouping : public RowStream {
 public:
  HashGrouping(const SquashDefinition& definition, ExecutionContext& context);

  // Takes in the input, or else the cells that were stored of it.
  void scan();
  void combine(CellSource& cells);

  bool next(std::span<Value> row) override;
  bool rewind() override;

 private:
  void add(const Batch& batch);
  void finish();
  const Groups& groups() const { return subtotals_ ? subtotals_->groups() : details_; }
  void open_subtotals();

  const SquashDefinition& definition_;
  ExecutionContext& context_;
  Groups details_;
  Grouper grouper_;
  GroupResults results_;  // the states of the details, and after them those of subtotals_
  std::vector<Value> key_;
  std::vector<std::uint32_t> rows_;  // those of a batch that meet `where`
  std::vector<StateId> groups_;      // of those
  std::int64_t rows_before_ = 0;

  std::size_t level_ = 0;
  std::optional<GroupingSet> subtotals_;
  std::uint32_t next_ = 0;
};

}  // namespace almanac
