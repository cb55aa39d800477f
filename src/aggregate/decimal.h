// Short decimals: numbers with at most 6 decimal places and 15 digits. No two of them share a double, so a double that
// is the nearest to one stands for it, and money can be added exactly as a count of millionths.
#pragma once

#include <cmath>
#include <cstdint>

#include "values/value.h"

namespace almanac {

__extension__ using Int128 __attribute__((aligned(8))) = __int128;

inline constexpr std::int64_t kMillion = 1'000'000;

bool large_millionths_of(double x, Int128& millionths);

// Below this, a short decimal has all 6 places, and its millionths are exact as a double.
inline constexpr double kSmallDecimals = 1e9;
// Precondition: its size is below kSmallDecimals.
inline double rounded_millionths(double x) {
  constexpr double kRounder = 0x1.8p52;  // adding it leaves no bit for a fraction
  return x * 1e6 + kRounder - kRounder;
}

inline bool may_be_short_decimal(double x) {
  return !(std::abs(x) < kSmallDecimals) || rounded_millionths(x) / 1e6 == x;
}

// False for a real that is no short decimal. Every integer counts. Precondition: an integer or a real.
inline bool millionths_of(Value number, Int128& millionths) {
  if (number.is_integer()) {
    millionths = Int128{number.integer()} * kMillion;
    return true;
  }
  const double x = number.real();
  if (!(std::abs(x) < kSmallDecimals)) return large_millionths_of(x, millionths);
  const double whole = rounded_millionths(x);
  millionths = static_cast<std::int64_t>(whole);
  return whole / 1e6 == x;
}

double nearest_large_quotient(Int128 dividend, Int128 divisor);

// The double nearest the exact quotient. Precondition: 0 < divisor < 2^70.
inline double nearest_quotient(Int128 dividend, Int128 divisor) {
  constexpr std::int64_t kExact = std::int64_t{1} << 53;
  if (dividend <= -kExact || dividend >= kExact || divisor >= kExact) return nearest_large_quotient(dividend, divisor);
  return static_cast<double>(static_cast<std::int64_t>(dividend)) /
         static_cast<double>(static_cast<std::int64_t>(divisor));
}

// Arithmetic on two numbers. Integers give an integer, and throw if it needs more than 64 bits; short decimals give the
// double nearest the exact result; what is undefined gives NULL.
Value add_numbers(Value a, Value b);
Value subtract_numbers(Value a, Value b);
Value multiply_any_numbers(Value a, Value b);
inline Value multiply_numbers(Value a, Value b) {
  // A quantity times a price stays exact in doubles.
  if (a.is_integer() != b.is_integer()) {
    const double price = a.is_real() ? a.real() : b.real();
    const double whole = rounded_millionths(price);
    const double product = whole * static_cast<double>(a.is_real() ? b.integer() : a.integer());
    if (std::abs(price) < kSmallDecimals && std::abs(product) < 0x1p53 && whole / 1e6 == price)
      return Value::of_real((product + 0.0) / 1e6);  // never -0.0
  }
  return multiply_any_numbers(a, b);
}
// Always a real.
Value divide_numbers(Value a, Value b);

// Infinities of both signs have no sum.
inline Value real_or_null(double x) { return std::isnan(x) ? Value{} : Value::of_real(x); }

[[noreturn]] void integer_overflow(const char* result);

}  // namespace almanac
