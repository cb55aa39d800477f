// squash's usual way: one pass over the input, with memory for each group. The detail rows come first, and then each
// level of subtotals, which is worked out only when it is reached.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/aggregation/lines.h"
#include "engine/stored/cell_keys.h"
#include "engine/vtab/read_ahead.h"
#include "squash/group_results.h"
#include "vector/grouper.h"

namespace almanac {

class HashGrouping : public DetachableStream {
 public:
  HashGrouping(const SquashDefinition& definition, ExecutionContext& context);

  // Takes in the input, or else the cells that were stored of it.
  void scan();
  void combine(CellSource& cells);

  bool next(std::span<Value> row) override;
  bool rewind() override;
  bool is_self_contained() const override;

 private:
  void add(const Batch& batch);
  void finish();
  TermEvaluator& start_line();

  const SquashDefinition& definition_;
  ExecutionContext& context_;
  Groups details_;
  Grouper grouper_;
  GroupResults results_;
  std::vector<Value> key_;
  std::vector<std::uint32_t> rows_;  // those of a batch that meet `where`
  std::vector<StateId> groups_;      // of those
  std::int64_t rows_before_ = 0;

  Timeline timeline_;
  std::optional<Lines> lines_;  // once the input is in
  bool is_plain_ = true;        // is each measure that the query uses?
};

}  // namespace almanac
