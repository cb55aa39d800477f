// Summaries of numbers. Each can add() a number, merge() another of its kind, and give a result that is NULL for no
// numbers. None can subtract: windows are built by merging (see sliding.h), so a value that leaves has no residue.
#pragma once

#include <cmath>
#include <cstdint>

#include "aggregate/sum.h"

namespace almanac {

// The least and the greatest number. Of an integer and an equal real, the integer is kept.
class Extremes {
 public:
  void add(Value number) {
    if (min_.is_null() || beats(number, min_, -1)) min_ = number;
    if (max_.is_null() || beats(number, max_, 1)) max_ = number;
  }
  void merge(const Extremes& other) {
    if (other.min_.is_null()) return;
    add(other.min_);
    add(other.max_);
  }

  Value min() const { return min_; }
  Value max() const { return max_; }

 private:
  static bool beats(Value a, Value b, int direction) {
    if (a.type() != b.type()) return compare(a, b) * direction >= (a.is_integer() ? 0 : 1);
    if (direction < 0) std::swap(a, b);
    return a.is_integer() ? a.integer() > b.integer() : a.real() > b.real();
  }

  Value min_;
  Value max_;
};

// Standard deviation, from sums of distances to the first number, in extended precision.
class VarianceState {
 public:
  void add(Value number) {
    const long double x = number.is_integer() ? static_cast<long double>(number.integer()) : number.real();
    if (count_++ == 0) origin_ = x;
    const long double distance = x - origin_;
    sum_ += distance;
    squares_ += distance * distance;
  }
  void merge(const VarianceState& other);

  Value sample() const { return deviation(count_ - 1); }
  Value population() const { return deviation(count_); }

 private:
  Value deviation(std::int64_t degrees_of_freedom) const;

  long double origin_ = 0;
  long double sum_ = 0;
  long double squares_ = 0;
  std::int64_t count_ = 0;
};

}  // namespace almanac
