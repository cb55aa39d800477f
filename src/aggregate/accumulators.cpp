#include "aggregate/accumulators.h"

#include <algorithm>
#include <cmath>

#include "values/error.h"

namespace almanac {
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
  return real_or_null(
      static_cast<double>(std::sqrt(std::max(about_mean, 0.0L) / static_cast<long double>(degrees_of_freedom))));
}

}  // namespace almanac
