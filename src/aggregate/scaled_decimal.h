#pragma once

#include <cstdint>

#include "values/value.h"
#include "vector/vector.h"

namespace almanac {

// One row of a vector of decimals. A state that has no quicker way takes it as a Value.
struct ScaledDecimal {
  std::int64_t number;
  std::int64_t millionths_per_unit;
  int scale;
  Type type;

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator Value() const {
    const double real = real_of_decimal(number, scale);
    return type == Type::kInteger ? Value::of_integer(static_cast<std::int64_t>(real)) : Value::of_real(real);
  }
};

}  // namespace almanac
