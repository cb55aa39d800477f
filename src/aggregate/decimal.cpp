#include "aggregate/decimal.h"

#include <bit>
#include <cassert>
#include <string>

#include "values/error.h"

namespace almanac {
namespace {

Int128 magnitude_of(Int128 n) { return n < 0 ? -n : n; }

int bit_length(Int128 magnitude) {
  const auto upper = static_cast<std::uint64_t>(magnitude >> 64);
  return upper != 0 ? 128 - std::countl_zero(upper) : 64 - std::countl_zero(static_cast<std::uint64_t>(magnitude));
}

Value add_or_subtract(Value a, Value b, int sign) {
  Int128 x = 0;
  Int128 y = 0;
  if (a.is_integer() && b.is_integer()) {
    x = a.integer() + Int128{b.integer()} * sign;
    if (x != static_cast<std::int64_t>(x)) integer_overflow(sign > 0 ? "a sum" : "a difference");
    return Value::of_integer(static_cast<std::int64_t>(x));
  }
  if (!millionths_of(a, x) || !millionths_of(b, y)) return real_or_null(a.number() + b.number() * sign);
  return Value::of_real(nearest_quotient(x + y * sign, kMillion));
}

}  // namespace

void integer_overflow(const char* result) {
  throw Error("integer overflow: " + std::string(result) +
              " needs more than 64 bits; cast the column to REAL for a rounded one");
}

// Each digit before the point, past the ninth, leaves one fewer after it.
bool large_millionths_of(double x, Int128& millionths) {
  for (std::int64_t scale = kMillion / 10; scale >= 1; scale /= 10) {
    const double whole = std::rint(x * static_cast<double>(scale));
    if (!(std::abs(whole) < 1e15)) continue;
    millionths = Int128{static_cast<std::int64_t>(whole)} * (kMillion / scale);
    return whole / static_cast<double>(scale) == x;
  }
  return false;
}

// The quotient is given more bits than a double has, and its last says whether anything is left over, so that it is
// rounded only once.
double nearest_large_quotient(Int128 dividend, Int128 divisor) {
  assert(divisor > 0 && bit_length(divisor) <= 70);
  if (dividend == 0) return 0;
  const int shift = 127 - bit_length(magnitude_of(dividend));
  const Int128 shifted = magnitude_of(dividend) << shift;
  const Int128 quotient = shifted / divisor;
  const double rounded = std::ldexp(static_cast<double>(quotient | (quotient * divisor != shifted ? 1 : 0)), -shift);
  return dividend < 0 ? -rounded : rounded;
}

Value add_numbers(Value a, Value b) { return add_or_subtract(a, b, 1); }
Value subtract_numbers(Value a, Value b) { return add_or_subtract(a, b, -1); }

Value multiply_any_numbers(Value a, Value b) {
  if (a.is_integer() && b.is_integer()) {
    std::int64_t product = 0;
    if (__builtin_mul_overflow(a.integer(), b.integer(), &product)) integer_overflow("a product");
    return Value::of_integer(product);
  }
  if (b.is_integer()) std::swap(a, b);
  const double rough = a.number() * b.number();
  Int128 x = a.is_integer() ? a.integer() : 0;
  Int128 y = 0;
  // The bound keeps the exact product within 128 bits.
  if (!(std::abs(rough) < 1e25) || !millionths_of(b, y) || (a.is_real() && !millionths_of(a, x))) {
    return real_or_null(rough);
  }
  return Value::of_real(nearest_quotient(x * y, a.is_integer() ? kMillion : kMillion * kMillion));
}

Value divide_numbers(Value a, Value b) {
  if (b.number() == 0) return {};
  Int128 x = 0;
  Int128 y = 0;
  if (!millionths_of(a, x) || !millionths_of(b, y) || bit_length(magnitude_of(y)) > 70) {
    return real_or_null(a.number() / b.number());
  }
  return Value::of_real(nearest_quotient(y < 0 ? -x : x, magnitude_of(y)));
}

}  // namespace almanac
