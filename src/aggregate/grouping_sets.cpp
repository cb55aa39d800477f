#include "aggregate/grouping_sets.h"

#include <algorithm>

namespace almanac {
namespace {

std::vector<Collation> with_mask(std::vector<Collation> collations) {
  collations.push_back(Collation::kBinary);
  return collations;
}

}  // namespace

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

GroupingSets::GroupingSets(std::vector<Collation> collations, std::vector<std::uint64_t> levels)
    : levels_(std::move(levels)),
      details_(collations),
      all_(with_mask(std::move(collations))),
      scratch_(all_.width()) {}

void GroupingSets::add_levels(Row row) {
  const std::size_t width = details_.width();
  for (const std::uint64_t mask : levels_) {
    for (std::size_t i = 0; i < width; ++i) scratch_[i] = (mask >> (width - 1 - i) & 1) != 0 ? Value{} : row[i];
    scratch_.back() = Value::of_integer(static_cast<std::int64_t>(mask));
    memberships_.push_back(all_.insert(scratch_).id);
  }
}

std::uint64_t GroupingSets::get(std::uint32_t group, std::span<Value> dimensions) const {
  if (levels_.size() == 1) {
    details_.get(group, dimensions);
    return 0;
  }
  all_.get(group, scratch_);
  std::copy_n(scratch_.begin(), details_.width(), dimensions.begin());
  return static_cast<std::uint64_t>(scratch_.back().integer());
}

}  // namespace almanac
