// squash's options, parsed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/aggregation/measures.h"
#include "engine/bind/bind_context.h"
#include "values/number.h"

namespace almanac {

OptionList squash_options();

// The result's columns are the dimensions, the other columns, the measures, and with subtotals `grouping`.
struct SquashDefinition {
  SquashDefinition(BindContext& context, Schema& schema);

  Input& input;
  std::vector<std::size_t> dimensions;
  std::vector<std::size_t> others;
  std::vector<Measure> measures;
  std::vector<SortTerm> order;
  std::vector<std::uint64_t> levels;
  NumberFormat numbers;
  bool has_grouping;
  bool adjacent;
  bool autosort;
};

}  // namespace almanac
