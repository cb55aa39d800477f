// A sum. Integers and short decimals are added exactly; other reals carry their rounding error along, which doubles the
// working precision.
#pragma once

#include <cassert>
#include <cstdint>

#include "aggregate/decimal.h"
#include "aggregate/double_double.h"
#include "aggregate/scaled_decimal.h"
#include "values/serialization.h"

namespace almanac {

class Sum {
 public:
  void add(Value number) {
    assert(number.is_number());
    ++count_;
    kinds_ |= number.is_real() ? kHasReals : std::uint8_t{0};
    if (Int128 millionths = 0; millionths_of(number, millionths)) {
      millionths_ += millionths;
    } else {
      others_ += {number.real()};
      kinds_ |= kHasOthers;
    }
  }
  void add(ScaledDecimal decimal) {
    ++count_;
    kinds_ |= decimal.type == Type::kReal ? kHasReals : std::uint8_t{0};
    millionths_ += Int128{decimal.number} * decimal.millionths_per_unit;
  }

  void merge(const Sum& other) {
    count_ += other.count_;
    millionths_ += other.millionths_;
    kinds_ |= other.kinds_;
    if ((other.kinds_ & kHasOthers) != 0) others_ += other.others_;
  }

  std::int64_t count() const { return count_; }

  // These two are NULL for no numbers. This one is an integer if they all are, and throws if it needs over 64 bits.
  Value total() const {
    if (count_ == 0) return {};
    if (kinds_ != 0) return real_total();
    const auto narrow = static_cast<std::int64_t>(millionths_);
    return narrow == millionths_ ? Value::of_integer(narrow / kMillion) : large_integer_total();
  }
  Value mean() const { return count_ == 0 ? Value{} : divided_by(count_); }
  // 0.0 for no numbers.
  Value real_total() const {
    return (kinds_ & kHasOthers) == 0 ? Value::of_real(nearest_quotient(millionths_, kMillion)) : divided_by(1);
  }

  void serialize(Serializer& out) const;
  static Sum deserialize(Deserializer& in);

 private:
  static constexpr std::uint8_t kHasReals = 1;
  static constexpr std::uint8_t kHasOthers = 2;

  Value large_integer_total() const;
  Value divided_by(std::int64_t divisor) const;

  Int128 millionths_ = 0;
  DoubleDouble others_;
  std::int64_t count_ = 0;
  std::uint8_t kinds_ = 0;
};

}  // namespace almanac
