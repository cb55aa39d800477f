// All that one read of squash keeps per group, for just the columns that the query uses.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/aggregation/aggregation.h"
#include "engine/aggregation/measure_evaluator.h"
#include "engine/aggregation/other_columns.h"
#include "squash/definition.h"

namespace almanac {

class GroupResults {
 public:
  GroupResults(const SquashDefinition& definition, ExecutionContext& context);

  // Its rows begin with key_columns().
  Aggregation& aggregation() { return aggregation_; }
  // The dimensions, and then the other columns that the query uses.
  const std::vector<std::size_t>& key_columns() const { return key_columns_; }

  bool has_others() const { return !other_outputs_.empty(); }
  // Keeps a group's first values of the other columns, and checks later ones. `key` is by key_columns().
  void add_others(StateId group, Row key);
  // Forgets the only group.
  void reset();
  // By measure.
  const std::vector<bool>& used() const { return used_; }
  // They are NULL for kNoState.
  void write_others(StateId group, std::span<Value> row);
  // Writes the other columns and the measures into a result row that already has its dimensions. Precondition: the
  // measures that the query uses are plain.
  void write(StateId group, std::span<Value> row);

 private:
  const SquashDefinition& definition_;
  Diagnostics& diagnostics_;
  std::vector<std::string> dimension_names_;
  std::vector<std::size_t> other_outputs_;  // columns of the result
  std::vector<std::size_t> key_columns_;
  OtherValues others_;
  std::vector<Value> other_values_;
  std::vector<bool> used_;  // by measure
  Aggregation aggregation_;
  StateId group_ = 0;
  MeasureEvaluator evaluator_;
};

}  // namespace almanac
