#include "aggregate/grouping_set.h"

#include <string>

namespace almanac {

OptionSpec subtotals_option() {
  return {"subtotals", "rollup or cube: adds subtotal rows, and a grouping column that tells them from detail rows"};
}

std::vector<std::uint64_t> subtotal_levels(const Options& options, std::size_t dimensions) {
  std::vector<std::uint64_t> levels{0};
  const Option* option = options.find("subtotals");
  if (option == nullptr) return levels;
  const bool cube = option->choice<bool>({{"rollup", false}, {"cube", true}});
  if (const std::size_t limit = cube ? 12 : 62; dimensions > limit) {
    option->fail("the limit is " + std::to_string(limit) + " dimensions; use fewer");
  }
  const std::uint64_t grand_total = (std::uint64_t{1} << dimensions) - 1;
  while (levels.back() != grand_total) levels.push_back(levels.back() * (cube ? 1 : 2) + 1);
  return levels;
}

GroupingSet::GroupingSet(const Groups& details, std::uint64_t mask, InterruptCheck& interrupts)
    : groups_(details.collations()), memberships_(details.size()) {
  std::vector<Value> row(details.width());
  for (std::uint32_t detail = 0; detail < details.size(); ++detail) {
    interrupts.poll();
    details.get(detail, row);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if ((mask >> (row.size() - 1 - i) & 1) != 0) row[i] = {};
    }
    memberships_[detail] = groups_.insert(row).id;
  }
}

}  // namespace almanac
