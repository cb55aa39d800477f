// What the nodes of a formula do to whole typed vectors. Each gives exactly what operations.h gives for single values.
// One that returns false has no quick way for these vectors, and leaves `out` in no useful state.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "measures/formulas.h"
#include "vector/vector.h"

namespace almanac::kernels {

// Integers or decimals.
inline bool is_exact(const Vector& vector) {
  return vector.kind() == Vector::Kind::kIntegers || vector.kind() == Vector::Kind::kDecimals;
}

// The same value in each row. Its bytes stay the caller's.
void repeat(Value value, std::size_t rows, Vector& out);
// The numbers that numerals spell.
void read_numerals(const Vector& numerals, Vector& out);

bool arithmetic(FormulaNode::Kind kind, const Vector& a, const Vector& b, Vector& out);

// How the numbers() of a vector compare with one value.
struct ComparedNumbers {
  // `order_of` gives the order of a number against the value, and never falls from `least` to `greatest`.
  ComparedNumbers(NumberBounds domain, const std::function<int(std::int64_t)>& order_of);

  NumberBounds below;  // those that are less; none if least > greatest
  NumberBounds above;
};
// A comparison of a vector's numbers() with one value. It is true for one range of them, or for all but one range.
struct RangeTest {
  // `outcomes` are the bits of a comparison whose left side is the vector, and `if_null` its result for a NULL there.
  RangeTest(const Vector& tested, const ComparedNumbers& places, std::size_t outcomes, Value if_null);

  bool holds(std::int64_t number) const {
    return (static_cast<std::uint64_t>(number) - static_cast<std::uint64_t>(range.least) <=
            static_cast<std::uint64_t>(range.greatest) - static_cast<std::uint64_t>(range.least)) == within;
  }

  const Vector* vector;
  NumberBounds range{INT64_MIN, INT64_MAX};
  bool within;
  Value for_null;
};
void compare(RangeTest test, Vector& out);
// Two exact vectors, reals and an exact one, or times of one shape.
bool compare(const Vector& a, const Vector& b, std::size_t outcomes, Vector& out);

// A truth vector is exact, and true where a row is neither NULL nor 0.
void truths_of(Row numbers, Vector& out);
void negate(const Vector& truths, Vector& out);
// AND, or with `deciding` OR.
void connect(const Vector& a, const Vector& b, bool deciding, Vector& out);
// 1 where the vector is not NULL, else 0.
void are_filled(const Vector& vector, Vector& out);
void choose(const Vector& truths, const Vector& then, const Vector& otherwise, Vector& out);
// These keep the rows that are true.
void select(RangeTest test, std::vector<std::uint32_t>& rows);
void select(const Vector& truths, std::vector<std::uint32_t>& rows);

}  // namespace almanac::kernels
