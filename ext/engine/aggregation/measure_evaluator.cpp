#include "engine/aggregation/measure_evaluator.h"

#include <utility>

namespace almanac {

MeasureEvaluator::MeasureEvaluator(const MeasureSet& set, ExecutionContext& context, CallResult result_of)
    : MeasureEvaluator(set, context,
                       [result_of = std::move(result_of)](const Term& term) { return result_of(term.call_number); }) {}

MeasureEvaluator::MeasureEvaluator(const MeasureSet& set, ExecutionContext& context, TermResult result_of)
    : OptionEvaluator(set.terms().formulas(), set.inputs()[0].numbers,
                      set.inputs()[0].times_under(set.parameters().values(context)), set.schema(), context),
      set_(set),
      db_(context.connection().db()),
      result_of_(std::move(result_of)),
      parameters_(set.parameters().values(context)) {
  for (const Column& dimension : set.dimensions()) dimension_names_.push_back(dimension.name);
}

Value MeasureEvaluator::part(NodeId formula) {
  const Value result = value(formula);
  end_subqueries();
  return result;
}

Value MeasureEvaluator::measure(const Measure& measure) {
  try {
    return part(measure.formula);
  } catch (const sqlite::Failure&) {
    throw;
  } catch (const Error& error) {
    const std::string name = measure.option != nullptr ? "" : measure.column.name + ": ";
    throw Error(located(name + error.what(), {dimension_names_, dimensions_}));
  }
}

void MeasureEvaluator::write(const std::vector<bool>& wanted, std::span<Value> out) {
  for (std::size_t position = 0; position < wanted.size(); ++position) {
    if (wanted[position]) out[position] = measure(set_.measures()[position]);
  }
}

bool MeasureEvaluator::are_self_contained(const MeasureSet& set, const std::vector<bool>& wanted) {
  const auto may_warn_or_call = [](const FormulaNode& node) {
    using enum FormulaNode::Kind;
    return node.kind != kConstant && node.kind != kSlot && (node.kind < kAdd || node.kind > kDivide);
  };
  for (std::size_t position = 0; position < wanted.size(); ++position) {
    const Measure& measure = set.measures()[position];
    if (wanted[position] &&
        (!measure.is_plain() || set.terms().formulas().any_within(measure.formula, may_warn_or_call)))
      return false;
  }
  return true;
}

Value MeasureEvaluator::slot(std::size_t position) {
  if (const std::optional<std::size_t> term = set_.terms().term_in(position)) return result_of_(set_.terms()[*term]);
  return position < parameters_.size() ? parameters_[position] : dimensions_[position - parameters_.size()];
}

sqlite::Statement MeasureEvaluator::open_subquery(std::size_t number) {
  const Input& query = *set_.queries()[number];
  if (query.missing()) throw Error(query.problem());
  const Relation& view = query.relation();
  return {db_.handle(), "SELECT " + view.columns.at(0) + " FROM " + view.from, view.from_schema};
}

}  // namespace almanac
