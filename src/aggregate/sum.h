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
  // Only exact additions are.
  static bool is_order_free(SelectionVector rows, const Vector& values);

  void add(Value number) {
    assert(number.is_number());
    count_one(number.type());
    if (Int128 millionths = 0; millionths_of(number, millionths)) {
      millionths_ += millionths;
    } else {
      others_ += {number.real()};
      head_ |= kHasOthers;
    }
  }
  void add(ScaledDecimal decimal) {
    count_one(decimal.type);
    millionths_ += Int128{decimal.number} * decimal.millionths_per_unit;
  }

  void merge(const Sum& other) {
    head_ = (head_ + other.count() * kOneNumber) | other.kinds();
    millionths_ += other.millionths_;
    if ((other.head_ & kHasOthers) != 0) others_ += other.others_;
  }

  std::int64_t count() const { return head_ >> 2; }

  // These two are NULL for no numbers. This one is an integer if they all are, and throws if it needs over 64 bits.
  Value total() const {
    if (count() == 0) return {};
    if (kinds() != 0) return real_total();
    const auto narrow = static_cast<std::int64_t>(millionths_);
    return narrow == millionths_ ? Value::of_integer(narrow / kMillion) : large_integer_total();
  }
  Value mean() const { return count() == 0 ? Value{} : divided_by(count()); }
  // 0.0 for no numbers.
  Value real_total() const {
    return (head_ & kHasOthers) == 0 ? Value::of_real(nearest_quotient(millionths_, kMillion)) : divided_by(1);
  }

  void serialize(Serializer& out) const;
  static Sum deserialize(Deserializer& in);

 private:
  static constexpr std::int64_t kHasReals = 1;
  static constexpr std::int64_t kHasOthers = 2;
  static constexpr std::int64_t kOneNumber = 4;

  void count_one(Type type) { head_ = (head_ + kOneNumber) | (type == Type::kReal ? kHasReals : 0); }
  std::int64_t kinds() const { return head_ & (kHasReals | kHasOthers); }
  Value large_integer_total() const;
  Value divided_by(std::int64_t divisor) const;

  std::int64_t head_ = 0;  // the count, above the two flags
  Int128 millionths_ = 0;
  DoubleDouble others_;
};

}  // namespace almanac
