// From tagged values to the typed vector that stands for exactly the same.
#pragma once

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

}  // namespace almanac
