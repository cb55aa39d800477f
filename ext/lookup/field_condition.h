// A lookup's `when` that reads an earlier field. The input's view cannot evaluate it, as it does any other `when`, so
// it is a formula, like a measure's FILTER.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/aggregation/option_evaluator.h"
#include "engine/execution/execution_context.h"
#include "lookup/comparisons.h"
#include "measures/evaluator.h"

namespace almanac {

struct FieldCondition {
  Formulas formulas;  // its slots are operands
  NodeId root = 0;
  std::string schema;

  std::vector<std::size_t> operands() const { return formulas.slots_of(root); }
};

// Nothing if `when` names no field.
std::optional<FieldCondition> field_condition(const Option& when, const LookupOperands& operands,
                                              const BindContext& context);

class FieldConditionTest final : OptionEvaluator {
 public:
  // `positions` gives the place of each operand in a row. All must outlive this object.
  FieldConditionTest(const FieldCondition& condition, const NumberFormat& numbers,
                     std::span<const std::size_t> positions, ExecutionContext& context);

  // A row that was tested before raises no warning again.
  bool passes(Row row, bool is_new);

 private:
  Value slot(std::size_t operand) override { return cells_[positions_[operand]]; }
  Value doubtful_number(Value cell, const std::string& label) override;

  NodeId root_;
  const NumberFormat& format_;
  std::span<const std::size_t> positions_;
  Diagnostics& diagnostics_;
  Row cells_;
  bool warns_ = true;
};

}  // namespace almanac
