// squash's options, parsed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/aggregation/measure_set.h"
#include "engine/bind/bind_context.h"

namespace almanac {

OptionList squash_options();

// The result's columns are the dimensions, the other columns, the measures, and with subtotals `grouping`.
struct SquashDefinition {
  SquashDefinition(BindContext& context, Schema& schema);

  // By which the dimensions are told apart.
  std::vector<Collation> collations() const;
  std::size_t first_measure() const { return dimensions.size() + others.size(); }

  Input& input;
  std::vector<std::size_t> dimensions;
  std::vector<std::uint64_t> levels;
  MeasureSet measures;
  std::vector<std::size_t> others;
  bool has_grouping;
  bool adjacent;
  bool autosort;
};

}  // namespace almanac
