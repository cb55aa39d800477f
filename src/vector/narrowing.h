// From tagged values to the typed vector that stands for exactly the same.
#pragma once

#include <cstdint>
#include <string_view>

#include "vector/vector.h"

namespace almanac {

// Each returns false, and leaves `out` in no useful state, unless all the values that are not NULL fit one kind.
// Precondition: the values are not those of `out`.

// Integers; else decimals, of the least scale; else reals.
bool narrow_numbers(Row values, Vector& out);
// Numerals that differ only in their digits.
bool narrow_numerals(Row values, Vector& out);
// Times of one shape.
bool narrow_times(Row values, Vector& out);
// Ids of that shape.
bool narrow_serials(Row values, const SerialShape& shape, Vector& out);

// For single values. False unless a decimal of this scale stands for the real, as none does for -0.0.
bool scale_up(double real, int scale, std::int64_t& number);

struct Numeral {
  std::int64_t digits = 0;  // with the sign
  int places = 0;
};
// Only what write_numeral() could have written, in at most 15 digits.
bool read_numeral(std::string_view text, Numeral& numeral);

}  // namespace almanac
