#pragma once

#include <cstdint>

#include "timeseries/numbering.h"
#include "values/key.h"

namespace almanac::timeseries {

// Gives values small numbers, which are equal exactly when the values are equal in SQL.
class ValueNumbers {
 public:
  explicit ValueNumbers(Collation collation) : collation_(collation) {}

  // NULL for a blank.
  Value number(Value value) {
    std::int64_t whole = value.is_integer() ? value.integer() : 0;
    if (value.is_integer() || (value.is_real() && whole_number(value.real(), whole))) {
      return Value::of_integer(2 * std::int64_t{integers_.number(whole)});
    }
    if (value.is_blank()) return {};
    key_.clear();
    key_.add(value, collation_);
    return Value::of_integer(2 * std::int64_t{others_.insert(key_.bytes()).id} + 1);
  }

 private:
  Collation collation_;
  Numbering integers_;
  KeyBuilder key_;
  KeyTable others_;
};

}  // namespace almanac::timeseries
