// A query's conditions on an operator's columns. SQLite tests them all again, so a filter may let too much through, but
// never too little.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/catalog/schema.h"

namespace almanac {

enum class Comparison : std::uint8_t { kEqual, kIn, kIs, kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kNotEqual };

bool is_equality(Comparison comparison);

struct Filter {
  std::size_t column;
  Comparison comparison;
  Collation collation;
  bool constant;                   // a literal, rather than a parameter or another table's column
  std::vector<OwnedValue> values;  // one, except for kIn
  bool bound = false;              // a parameter of the statement, which is nearly always the same throughout

  bool asks_for_null() const { return comparison == Comparison::kIs && values[0].get().is_null(); }
};

// An SQL condition on `expression`, an input column described by `column`, that holds wherever the filter could, with
// its parameters appended to `parameters`. It treats values that group together alike. Empty where there is none.
std::string input_condition(const Filter& filter, const Column& column, const std::string& expression,
                            std::vector<Value>& parameters);

}  // namespace almanac
