// What the nodes of a formula do to single values, for the evaluators by row and by column.
#pragma once

#include <algorithm>
#include <optional>

#include "aggregate/decimal.h"
#include "measures/formulas.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac::operations {

// Precondition: it is a number or NULL.
inline bool is_true(Value number) { return !number.is_null() && number.number() != 0; }
inline Value truth_value(bool truth) { return Value::of_integer(truth ? 1 : 0); }
inline Value negated(Value number) { return number.is_null() ? Value{} : truth_value(!is_true(number)); }

// Imported numbers are text, but so are codes such as '007'.
inline bool is_code(Value cell) {
  return cell.is_text() && cell.size() > 1 && cell.bytes()[0] == '0' && is_digit(cell.bytes()[1]);
}

// For kNumber, kNumberOrValue and kFilled. Nothing for a cell that should be a number and is none.
inline std::optional<Value> read(const FormulaNode& node, Value cell, const NumberFormat& numbers) {
  if (!cell.has_bytes() && numbers.missing_values.empty()) return cell;
  if (node.kind == FormulaNode::Kind::kFilled) return cell.is_blank() || is_missing(cell, numbers) ? Value{} : cell;
  const ParsedNumber parsed = parse_number(cell, numbers);
  if (node.detail == FormulaNode::kKeepsCodes && parsed.outcome == Outcome::kOk && is_code(cell)) return cell;
  if (parsed.outcome == Outcome::kOk || parsed.outcome == Outcome::kBlank) return parsed.number;
  return node.kind == FormulaNode::Kind::kNumber ? std::nullopt : std::optional(cell);
}

// Precondition: each is a number or NULL.
inline Value arithmetic(FormulaNode::Kind kind, Value a, Value b) {
  if (a.is_null() || b.is_null()) return {};
  if (kind == FormulaNode::Kind::kMultiply) return multiply_numbers(a, b);
  if (kind == FormulaNode::Kind::kDivide) return divide_numbers(a, b);
  return kind == FormulaNode::Kind::kAdd ? add_numbers(a, b) : subtract_numbers(a, b);
}

// Of a comparison whose sides are in this order: negative, zero or positive.
inline Value outcome(const FormulaNode& comparison, int order) {
  const int position = static_cast<int>(order >= 0) + static_cast<int>(order > 0);
  return truth_value((comparison.detail & (FormulaNode::kLess << position)) != 0);
}

// Makes numbers of two texts, if both read as one.
void read_numerals(Value& a, Value& b, const NumberFormat& numbers);

inline bool is_word(Value text) { return !text.is_blank() && std::ranges::none_of(text.bytes(), is_digit); }

// For kCompare. `operand(i)` gives the value of the node's i-th operand.
template <class Operand>
Value comparison(const FormulaNode& node, const NumberFormat& numbers, const Operand& operand) {
  Value a = operand(0);
  Value b = operand(1);
  int order = 0;
  if (a.is_integer() && b.is_integer()) {
    order = static_cast<int>(a.integer() > b.integer()) - static_cast<int>(a.integer() < b.integer());
  } else {
    if (a.is_text() && b.is_number()) {
      a = operand(2);
    } else if (a.is_number() && b.is_text()) {
      b = operand(3);
    } else if (a.is_text() && b.is_text() && (node.detail & FormulaNode::kNumerals) != 0) {
      read_numerals(a, b, numbers);
      if (a.is_text() && !is_word(a) && !is_word(b)) return operand(4);
    }
    if ((a.is_null() || b.is_null()) && (node.detail & FormulaNode::kNullsCompare) == 0) return {};
    order = compare(a, b, node.collation.value_or(Collation::kBinary));
  }
  return outcome(node, order);
}

}  // namespace almanac::operations
