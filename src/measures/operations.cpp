#include "measures/operations.h"

namespace almanac::operations {

void read_numerals(Value& a, Value& b, const NumberFormat& numbers) {
  const ParsedNumber x = parse_number(a, numbers);
  const ParsedNumber y = parse_number(b, numbers);
  const auto reads = [](const ParsedNumber& n) { return n.outcome == Outcome::kOk || n.outcome == Outcome::kBlank; };
  if (!reads(x) || !reads(y)) return;
  a = x.number;
  b = y.number;
}

}  // namespace almanac::operations
