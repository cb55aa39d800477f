// Subtotals. Each level of a rollup or a cube is a grouping set, whose states are combined from those of the detail
// groups. So subtotals cost nothing per row, and one level at a time is enough to hold.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "options/options.h"
#include "values/interrupt_check.h"
#include "values/key.h"

namespace almanac {

OptionSpec subtotals_option();

// The levels that the option `subtotals` asks for, as GROUPING masks: a set bit stands for a dimension that is totalled
// over, the lowest for the last. The first is 0, the detail; without the option it is the only one.
std::vector<std::uint64_t> subtotal_levels(const Options& options, std::size_t dimensions);

class GroupingSet {
 public:
  GroupingSet(const Groups& details, std::uint64_t mask, InterruptCheck& interrupts);

  // Numbered as their first details are, and with NULL for a dimension that is totalled over.
  const Groups& groups() const { return groups_; }
  std::uint32_t group_of(std::uint32_t detail) const { return memberships_[detail]; }

 private:
  Groups groups_;
  std::vector<std::uint32_t> memberships_;
};

}  // namespace almanac
