#include "measures/evaluator.h"

#include "measures/operations.h"

namespace almanac {

FormulaEvaluator::FormulaEvaluator(const Formulas& formulas, const NumberFormat& numbers)
    : formulas_(formulas), numbers_(numbers), computed_(formulas.size()) {
  for (NodeId node = 0; node < formulas.size(); ++node) {
    if (formulas[node].kind == FormulaNode::Kind::kConstant)
      computed_[node] = {formulas[node].constant.get(), UINT64_MAX};
  }
}

Value FormulaEvaluator::compute(const FormulaNode& node) {
  using enum FormulaNode::Kind;
  const std::vector<NodeId>& operands = node.operands;
  switch (node.kind) {
    case kSlot:
      return slot(node.detail);
    case kNumber:
    case kNumberOrValue:
    case kFilled:
      return read(node);
    case kCompare:
      return operations::comparison(node, numbers_, [&](std::size_t operand) { return value(operands[operand]); });
    case kNot:
      return operations::negated(value(operands[0]));
    case kAnd:
    case kOr:
      return connective(node, node.kind == kOr);
    case kCase:
      for (std::size_t i = 0; i + 1 < operands.size(); i += 2) {
        if (holds(operands[i])) return value(operands[i + 1]);
      }
      return value(operands.back());
    case kCoalesce:
      for (const NodeId operand : operands) {
        if (!value(operand).is_null()) return value(operand);
      }
      return {};
    case kSql:
      for (const NodeId operand : operands) value(operand);
      arguments_.clear();
      for (const NodeId operand : operands) arguments_.push_back(value(operand));
      return call_sql(node, arguments_);
    default:
      const Value left = value(operands[0]);
      return operations::arithmetic(formulas_, node.kind, left, value(operands[1]));
  }
}

Value FormulaEvaluator::read(const FormulaNode& node) {
  const Value cell = value(node.operands[0]);
  const std::optional<Value> number = operations::read(node, cell, numbers_);
  return number ? *number : doubtful_number(cell, node.text);
}

// One operand that is `deciding` settles it, and those after it are not read.
Value FormulaEvaluator::connective(const FormulaNode& node, bool deciding) {
  Value result = operations::truth_value(!deciding);
  for (const NodeId operand : node.operands) {
    if (value(operand).is_null()) {
      result = {};
    } else if (holds(operand) == deciding) {
      return operations::truth_value(deciding);
    }
  }
  return result;
}

}  // namespace almanac
