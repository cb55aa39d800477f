// Computes the measures of one result row from the results of their aggregates.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "engine/aggregation/measure_set.h"
#include "engine/formulas/option_evaluator.h"
#include "engine/scan/execution_context.h"

namespace almanac {

class MeasureEvaluator final : OptionEvaluator {
 public:
  // These give a result for the row at hand. They are asked at most once for a row, and only if that is needed. The
  // second serves where no measure that is evaluated has a context.
  using TermResult = std::function<Value(const Term& term)>;
  using CallResult = std::function<Value(std::size_t call)>;

  MeasureEvaluator(const MeasureSet& set, ExecutionContext& context, TermResult result_of);
  MeasureEvaluator(const MeasureSet& set, ExecutionContext& context, CallResult result_of);

  // Moves to another row or window. It looks at the first set.dimensions().size() values, which must last until the
  // next call.
  void start(Row dimensions) {
    dimensions_ = dimensions;
    next_row();
  }
  // Its bytes last until the next start(), or as long as those that it was given. An error names the group.
  Value measure(const Measure& measure);
  // Of a formula within a measure.
  Value part(NodeId formula);
  // Writes each of the `wanted` measures at its position.
  void write(const std::vector<bool>& wanted, std::span<Value> out);
  // Are those plain, and can they be written with no warning and no call of SQLite?
  static bool are_self_contained(const MeasureSet& set, const std::vector<bool>& wanted);

 private:
  Value slot(std::size_t position) override;
  sqlite::Statement open_subquery(std::size_t number) override;

  const MeasureSet& set_;
  sqlite::Database db_;
  TermResult result_of_;
  std::vector<Value> parameters_;
  std::vector<std::string> dimension_names_;
  Row dimensions_;
};

}  // namespace almanac
