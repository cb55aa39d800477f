// A lookup's `on`: comparisons of the table's columns with the input's, or with literals.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/plan/filter.h"

namespace almanac {

struct LookupComparison {
  std::size_t column;  // of the table
  Comparison comparison;
  std::optional<std::size_t> input_column = {};
  OwnedValue literal = {};  // where there is no input column
};

std::vector<LookupComparison> written_comparisons(const Option& on, Input& table, Input& input);

// The equalities of the one foreign key between the two, in either direction. Throws if there is none, or several.
std::vector<LookupComparison> foreign_key_comparisons(sqlite::Database db, Input& table, Input& input);

}  // namespace almanac
