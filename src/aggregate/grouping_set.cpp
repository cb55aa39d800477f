#include "aggregate/grouping_set.h"

#include <algorithm>
#include <numeric>
#include <string>

namespace almanac {

OptionSpec subtotals_option() {
  return {"subtotals", "rollup or cube: adds subtotal rows, and a grouping column that tells them from detail rows"};
}

std::vector<GroupingMask> subtotal_levels(const Options& options, std::size_t dimensions) {
  std::vector<GroupingMask> levels{0};
  const Option* option = options.find("subtotals");
  if (option == nullptr) return levels;
  const bool cube = option->choice<bool>({{"rollup", false}, {"cube", true}});
  if (const std::size_t limit = cube ? 12 : kMostMaskedDimensions; dimensions > limit) {
    option->fail("the limit is " + std::to_string(limit) + " dimensions; use fewer");
  }
  while (levels.back() != mask_of_all(dimensions)) levels.push_back(levels.back() * (cube ? 1 : 2) + 1);
  return levels;
}

GroupingSet::GroupingSet(std::span<const GroupedInput> inputs, const std::vector<Collation>& collations,
                         GroupingMask mask, InterruptCheck& interrupts)
    : details_(inputs[0].groups) {
  if (mask == 0 && inputs.size() == 1 && details_->width() == collations.size()) {
    std::vector<std::uint32_t>& all = inputs_.emplace_back().sorted;
    all.resize(details_->size());
    std::iota(all.begin(), all.end(), 0U);
    return;
  }
  totals_.emplace(collations);
  for (const GroupedInput& input : inputs) add(input, mask, interrupts);
  for (InputDetails& input : inputs_) {
    input.starts.resize(totals_->size() + std::size_t{1});
    for (const std::uint32_t group : input.groups) ++input.starts[group];
    std::partial_sum(input.starts.begin(), input.starts.end(), input.starts.begin());
    input.sorted.resize(input.groups.size());
    for (auto detail = static_cast<std::uint32_t>(input.groups.size()); detail-- > 0;)
      input.sorted[--input.starts[input.groups[detail]]] = detail;
  }
}

void GroupingSet::add(const GroupedInput& input, GroupingMask mask, InterruptCheck& interrupts) {
  std::vector<std::uint32_t>& groups = inputs_.emplace_back().groups;
  std::vector<Value> row(totals_->width());
  std::vector<std::pair<std::size_t, std::size_t>> kept;  // positions in the input's groups, and in the row
  for (std::size_t position = 0; position < row.size(); ++position) {
    if (mask != 0 && (mask & mask_of(position, row.size())) != 0) continue;
    const auto own = std::ranges::find(input.positions, position);
    if (own == input.positions.end()) return;
    kept.emplace_back(own - input.positions.begin(), position);
  }
  groups.resize(input.groups->size());
  std::vector<Value> own(input.groups->width());
  for (std::uint32_t detail = 0; detail < groups.size(); ++detail) {
    interrupts.poll();
    if (!kept.empty()) input.groups->get(detail, own);
    for (const auto& [from, to] : kept) row[to] = own[from];
    groups[detail] = kept.empty() && detail > 0 ? groups[0] : totals_->insert(row).id;
  }
}

std::span<const std::uint32_t> GroupingSet::details_of(std::uint32_t group, std::size_t input) const {
  const InputDetails& own = inputs_[input];
  if (!totals_) return std::span(own.sorted).subspan(group, 1);
  return std::span(own.sorted).subspan(own.starts[group], own.starts[group + 1] - own.starts[group]);
}

std::uint32_t GroupingSet::group_of(std::uint32_t detail, std::size_t input) const {
  if (!totals_) return detail;
  return inputs_[input].groups.empty() ? kNoGroup : inputs_[input].groups[detail];
}

std::uint32_t GroupingSet::group_above(const GroupingSet& finer, std::uint32_t group) const {
  std::size_t input = 0;
  while (finer.details_of(group, input).empty()) ++input;
  return group_of(finer.details_of(group, input)[0], input);
}

}  // namespace almanac
