#include "timeseries/comparison.h"

#include <cassert>
#include <cmath>
#include <cstdint>
#include <string>

#include "aggregate/decimal.h"
#include "values/error.h"

namespace almanac::timeseries {
namespace {

bool difference_overflows(Value value, Value base) {
  assert(value.is_number() && base.is_number());
  std::int64_t unused = 0;
  return value.is_integer() && base.is_integer() && __builtin_sub_overflow(value.integer(), base.integer(), &unused);
}

}  // namespace

Value difference(Value value, Value base, std::string_view label) {
  if (!difference_overflows(value, base)) return subtract_numbers(value, base);
  throw Error("integer overflow: a difference in " + std::string(label) +
              " needs more than 64 bits; cast the column to REAL for a rounded one");
}

Value percent_change(Value value, Value base) {
  const double size = std::abs(base.number());
  if (size == 0) return {};
  const Value change = difference_overflows(value, base) ? Value{} : subtract_numbers(value, base);
  // Multiplying first keeps round percentages round, but can overflow.
  if (!change.is_null() && std::isfinite(100 * change.number())) return real_or_null(100 * change.number() / size);
  return real_or_null(100 * (value.number() / size - base.number() / size));
}

}  // namespace almanac::timeseries
