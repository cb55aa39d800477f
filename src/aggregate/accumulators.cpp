#include "aggregate/accumulators.h"

#include <algorithm>
#include <cmath>

#include "values/error.h"

namespace almanac {
namespace {

// Infinities of both signs have no sum.
Value real_or_null(long double x) { return std::isnan(x) ? Value{} : Value::of_real(static_cast<double>(x)); }

}  // namespace

long double Sum::wide_total() const {
  if (!std::isfinite(reals_)) return reals_;
  return static_cast<long double>(integers_) + reals_ + error_;
}

Value Sum::mixed_total() const {
  if (has_reals_) return real_or_null(wide_total());
  throw Error("integer overflow: a sum needs more than 64 bits; cast the column to REAL for a rounded one");
}

Value Sum::mean() const {
  return count_ == 0 ? Value{} : real_or_null(wide_total() / static_cast<long double>(count_));
}

void VarianceState::merge(const VarianceState& other) {
  if (other.count_ == 0) return;
  if (count_ == 0) origin_ = other.origin_;
  const long double step = other.origin_ - origin_;
  const long double steps = step * static_cast<long double>(other.count_);
  squares_ += other.squares_ + step * (2 * other.sum_ + steps);
  sum_ += other.sum_ + steps;
  count_ += other.count_;
}

Value VarianceState::deviation(std::int64_t degrees_of_freedom) const {
  if (degrees_of_freedom < 1) return {};
  const long double about_mean = squares_ - sum_ * sum_ / static_cast<long double>(count_);
  return real_or_null(std::sqrt(std::max(about_mean, 0.0L) / static_cast<long double>(degrees_of_freedom)));
}

}  // namespace almanac
