#include "aggregate/grouping_sets.h"

#include <algorithm>

namespace almanac {
namespace {

std::vector<Collation> with_mask(std::vector<Collation> collations) {
  collations.push_back(Collation::kBinary);
  return collations;
}

}  // namespace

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
