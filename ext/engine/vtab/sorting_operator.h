#pragma once

#include <cstddef>

namespace almanac {

// An operator whose rows lie in an index derives from this too. Where a query fixes the columns before sorted_column()
// and sorts by that one, Operator::read() finds the direction in ExecutionContext::order(). It then returns the rows in
// that order, or null to leave the sorting to the engine.
class SortingOperator {
 public:
  virtual ~SortingOperator() = default;
  virtual std::size_t sorted_column() const = 0;
};

}  // namespace almanac
