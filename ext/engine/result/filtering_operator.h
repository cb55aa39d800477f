#pragma once

#include <cstddef>

namespace almanac {

// An operator that can compute less for a filter on a column that no input has, such as a period, derives from this
// too. It reads the filters from ExecutionContext::filters_on(), and calls note_filtered() if it leaves out any row.
class FilteringOperator {
 public:
  virtual ~FilteringOperator() = default;
  virtual bool takes_filters_on(std::size_t column) const = 0;
};

}  // namespace almanac
