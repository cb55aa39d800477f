#include "engine/aggregation/measure_evaluator.h"

#include <utility>

namespace almanac {

MeasureEvaluator::MeasureEvaluator(const MeasureSet& set, ExecutionContext& context, CallResult result_of)
    : FormulaEvaluator(set.formulas(), set.inputs()[0].numbers),
      set_(set),
      diagnostics_(context.diagnostics()),
      result_of_(std::move(result_of)),
      parameters_(set.parameters().values(context)),
      sql_(context.connection().db(), set.schema(), set.queries()) {
  for (const Column& dimension : set.dimensions()) dimension_names_.push_back(dimension.name);
}

Value MeasureEvaluator::measure(std::size_t position) {
  const Measure& measure = set_.measures()[position];
  try {
    return value(measure.formula);
  } catch (const sqlite::Failure&) {
    throw;
  } catch (const Error& error) {
    const std::string name = measure.option != nullptr ? "" : measure.column.name + ": ";
    throw Error(located(name + error.what(), {dimension_names_, dimensions_}));
  }
}

void MeasureEvaluator::write(const std::vector<bool>& wanted, std::span<Value> out) {
  for (std::size_t position = 0; position < wanted.size(); ++position) {
    if (wanted[position]) out[position] = measure(position);
  }
}

Value MeasureEvaluator::slot(std::size_t position) {
  if (position >= set_.first_call_slot()) return result_of_(position - set_.first_call_slot());
  return position < parameters_.size() ? parameters_[position] : dimensions_[position - parameters_.size()];
}

Value MeasureEvaluator::doubtful_number(Value cell, const std::string& label) {
  return diagnostics_.number(cell, set_.inputs()[0].numbers, label, {});
}

}  // namespace almanac
