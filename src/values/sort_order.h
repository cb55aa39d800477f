// The order that order_by gives. Text that is a number counts as that number, and text that is a time as that time, so
// imported data sorts as typed data does. Blanks come first.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "values/number.h"
#include "values/time.h"

namespace almanac {

struct SortTerm {
  std::size_t column;
  Collation collation;
  bool descending;
  std::string name = {};
  NumberFormat numbers = {};
  TimeFormat times = {};                 // a written time sorts as its number in the encoding, which is not kNumber
  std::string_view option = "order_by";  // for errors
};

// What a cell sorts as, with times in order to the nanosecond: itself, NULL or a number.
// Throws for a number or date that needs an option to be read.
// A sort value is its own sort value, and comparing those is much faster.
Value sort_value(Value cell, const SortTerm& term);

// Compares two rows that hold one cell, or its sort value, per term.
int compare(Row a, Row b, std::span<const SortTerm> terms);

}  // namespace almanac
