#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "engine/core/diagnostics.h"
#include "engine/filter/filter.h"

namespace almanac {

// An operator that can compute less for a filter on a column that no input has, such as a period, derives from this
// too. It reads the filters from ExecutionContext::filters_on(), and calls note_filtered() if it leaves out any row.
class FilteringOperator {
 public:
  virtual ~FilteringOperator() = default;
  virtual bool takes_filters_on(std::size_t column) const = 0;
  // A column whose comparisons with dates it is told of wherever in the statement they stand.
  virtual std::optional<std::size_t> period_column() const { return std::nullopt; }
  // For a request that kept rows answer: throws if Operator::read() would for these comparisons.
  virtual void check_again(std::span<const Filter> /*comparisons*/, Diagnostics& /*diagnostics*/) const {}
};

}  // namespace almanac
