#include "measures/evaluator.h"

#include "aggregate/decimal.h"
#include "values/error.h"

namespace almanac {
namespace {

Value calculated(FormulaNode::Kind kind, Value a, Value b) {
  if (kind == FormulaNode::Kind::kMultiply) return multiply_numbers(a, b);
  if (kind == FormulaNode::Kind::kDivide) return divide_numbers(a, b);
  return kind == FormulaNode::Kind::kAdd ? add_numbers(a, b) : subtract_numbers(a, b);
}

Value truth_value(bool truth) { return Value::of_integer(truth ? 1 : 0); }

}  // namespace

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
      return comparison(node);
    case kNot:
      return value(operands[0]).is_null() ? Value{} : truth_value(!holds(operands[0]));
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
      return arithmetic(node);
  }
}

Value FormulaEvaluator::read(const FormulaNode& node) {
  const Value cell = value(node.operands[0]);
  if (!cell.has_bytes() && numbers_.missing_values.empty()) return cell;
  if (node.kind == FormulaNode::Kind::kFilled) return cell.is_blank() || is_missing(cell, numbers_) ? Value{} : cell;
  const ParsedNumber parsed = parse_number(cell, numbers_);
  if (parsed.outcome == Outcome::kOk || parsed.outcome == Outcome::kBlank) return parsed.number;
  return node.kind == FormulaNode::Kind::kNumber ? doubtful_number(cell, node.text) : cell;
}

Value FormulaEvaluator::arithmetic(const FormulaNode& node) {
  const Value a = value(node.operands[0]);
  const Value b = value(node.operands[1]);
  if (a.is_null() || b.is_null()) return {};
  if (!formulas_.sql_arithmetic || !a.is_integer() || !b.is_integer()) return calculated(node.kind, a, b);
  if (node.kind == FormulaNode::Kind::kDivide && b.integer() != 0 && (b.integer() != -1 || a.integer() != INT64_MIN)) {
    return Value::of_integer(a.integer() / b.integer());
  }
  try {
    return calculated(node.kind, a, b);
  } catch (const Error&) {
    return calculated(node.kind, Value::of_real(a.number()), b);
  }
}

Value FormulaEvaluator::comparison(const FormulaNode& node) {
  Value a = value(node.operands[0]);
  Value b = value(node.operands[1]);
  if (a.is_text() && b.is_number()) {
    a = value(node.operands[2]);
  } else if (a.is_number() && b.is_text()) {
    b = value(node.operands[3]);
  } else if (a.is_text() && b.is_text() && (node.detail & FormulaNode::kNumerals) != 0) {
    const ParsedNumber x = parse_number(a, numbers_);
    const ParsedNumber y = parse_number(b, numbers_);
    const auto reads = [](const ParsedNumber& n) { return n.outcome == Outcome::kOk || n.outcome == Outcome::kBlank; };
    if (reads(x) && reads(y)) {
      a = x.number;
      b = y.number;
    }
  }
  if ((a.is_null() || b.is_null()) && (node.detail & FormulaNode::kNullsCompare) == 0) return {};
  const int order = compare(a, b, node.collation.value_or(Collation::kBinary));
  return truth_value((node.detail & (order < 0 ? FormulaNode::kLess
                                               : (order == 0 ? FormulaNode::kEqual : FormulaNode::kGreater))) != 0);
}

// One operand that is `deciding` settles it, and those after it are not read.
Value FormulaEvaluator::connective(const FormulaNode& node, bool deciding) {
  Value result = truth_value(!deciding);
  for (const NodeId operand : node.operands) {
    if (value(operand).is_null()) {
      result = {};
    } else if (holds(operand) == deciding) {
      return truth_value(deciding);
    }
  }
  return result;
}

}  // namespace almanac
