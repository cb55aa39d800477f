#include "measures/operations.h"

#include "values/error.h"

namespace almanac::operations {

Value sql_arithmetic(FormulaNode::Kind kind, Value a, Value b) {
  if (kind == FormulaNode::Kind::kDivide && b.integer() != 0 && (b.integer() != -1 || a.integer() != INT64_MIN)) {
    return Value::of_integer(a.integer() / b.integer());
  }
  try {
    return exact_arithmetic(kind, a, b);
  } catch (const Error&) {
    return exact_arithmetic(kind, Value::of_real(a.number()), b);
  }
}

void read_numerals(Value& a, Value& b, const NumberFormat& numbers) {
  const ParsedNumber x = parse_number(a, numbers);
  const ParsedNumber y = parse_number(b, numbers);
  const auto reads = [](const ParsedNumber& n) { return n.outcome == Outcome::kOk || n.outcome == Outcome::kBlank; };
  if (!reads(x) || !reads(y)) return;
  a = x.number;
  b = y.number;
}

}  // namespace almanac::operations
