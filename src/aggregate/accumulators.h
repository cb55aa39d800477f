// Summaries of numbers. Each can add() a number, merge() another of its kind, and give a result that is NULL for no
// numbers. None can subtract: windows are built by merging (see sliding.h), so a value that leaves has no residue.
#pragma once

#include <cmath>
#include <cstdint>

#include "values/value.h"

namespace almanac {

// Exact for integers. Reals carry their rounding error along, which doubles the working precision.
class Sum {
 public:
  // Precondition, here and below: an integer or a real.
  void add(Value number) {
    ++count_;
    if (number.is_integer()) {
      integers_ += number.integer();
    } else {
      add_real(number.real());
      has_reals_ = true;
    }
  }
  void merge(const Sum& other) {
    count_ += other.count_;
    integers_ += other.integers_;
    if (!other.has_reals_) return;
    add_real(other.reals_);
    error_ += other.error_;
    has_reals_ = true;
  }

  std::int64_t count() const { return count_; }
  // Throws "integer overflow" if a sum of integers needs more than 64 bits.
  Value total() const {
    if (count_ == 0) return {};
    if (!has_reals_ && integers_ == static_cast<std::int64_t>(integers_))
      return Value::of_integer(static_cast<std::int64_t>(integers_));
    if (integers_ == 0 && std::isfinite(reals_ + error_)) return Value::of_real(reals_ + error_);
    return mixed_total();
  }
  Value mean() const;

 private:
  // Knuth's two-sum.
  void add_real(double x) {
    const double sum = reals_ + x;
    const double part = sum - reals_;
    error_ += (reals_ - (sum - part)) + (x - part);
    reals_ = sum;
  }
  Value mixed_total() const;
  long double wide_total() const;

  __extension__ using Wide __attribute__((aligned(8))) = __int128;
  Wide integers_ = 0;
  double reals_ = 0;
  double error_ = 0;
  std::int64_t count_ = 0;
  bool has_reals_ = false;
};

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
