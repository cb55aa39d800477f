// A real with about 106 bits, as the sum of two doubles. Unlike long double it is the same on every platform. It relies
// on the compiler not fusing or reordering operations, which the build's -ffp-contract=off ensures.
#pragma once

#include <cmath>
#include <cstdint>

namespace almanac {

struct DoubleDouble {
  double high = 0;
  double low = 0;

  // Knuth's two-sum: exact, unless it overflows.
  static DoubleDouble sum_of(double a, double b) {
    const double sum = a + b;
    const double part = sum - a;
    return {sum, (a - (sum - part)) + (b - part)};
  }

  // Dekker's product: exact, unless it overflows or underflows.
  static DoubleDouble product_of(double a, double b) {
    const auto upper_half = [](double x) {
      const double spread = x * (0x1p27 + 1);
      return spread - (spread - x);
    };
    const double product = a * b;
    const double a1 = upper_half(a);
    const double b1 = upper_half(b);
    return {product, ((a1 * b1 - product) + a1 * (b - b1) + (a - a1) * b1) + (a - a1) * (b - b1)};
  }

  static DoubleDouble of_integer(std::int64_t n) {
    const std::int64_t rest = n % 4096;
    return sum_of(static_cast<double>(n - rest), static_cast<double>(rest));
  }

  double rounded() const { return std::isfinite(high) ? high + low : high; }

  // A compensated sum: `low` gathers the rounding errors.
  DoubleDouble& operator+=(DoubleDouble other) {
    const DoubleDouble sum = sum_of(high, other.high);
    return *this = {sum.high, low + (sum.low + other.low)};
  }
  DoubleDouble operator+(DoubleDouble other) const { return other += *this; }
  DoubleDouble operator-() const { return {-high, -low}; }
  DoubleDouble operator*(DoubleDouble other) const {
    const DoubleDouble product = product_of(high, other.high);
    return {product.high, product.low + (high * other.low + low * (other.high + other.low))};
  }
  DoubleDouble operator/(double divisor) const {
    const double quotient = high / divisor;
    const double rest = (*this + -product_of(quotient, divisor)).rounded();
    return {quotient, std::isfinite(rest) ? rest / divisor : 0};
  }
};

}  // namespace almanac
