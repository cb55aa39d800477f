// Subtotals. Each level of a rollup or a cube is a grouping set, whose groups list the detail groups under them. So
// subtotals cost nothing per row, and one level at a time is enough to hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "options/options.h"
#include "values/interrupt_check.h"
#include "values/key.h"

namespace almanac {

// As SQL's GROUPING gives it: a set bit stands for a dimension that is totalled over, the lowest for the last.
using GroupingMask = std::uint64_t;
inline constexpr std::size_t kMostMaskedDimensions = 62;

// These two are for no more than kMostMaskedDimensions.
inline GroupingMask mask_of(std::size_t position, std::size_t dimensions) {
  return GroupingMask{1} << (dimensions - 1 - position);
}
inline GroupingMask mask_of_all(std::size_t dimensions) { return (GroupingMask{1} << dimensions) - 1; }

OptionSpec subtotals_option();

// The levels that the option `subtotals` asks for. The first is 0, the detail; without the option it is the only one.
std::vector<GroupingMask> subtotal_levels(const Options& options, std::size_t dimensions);

// The detail groups of one input.
struct GroupedInput {
  const Groups* groups;
  std::vector<std::size_t> positions;  // of its dimensions among the operator's
};

// An input counts only at the levels that total over each dimension that it lacks.
class GroupingSet {
 public:
  static constexpr std::uint32_t kNoGroup = UINT32_MAX;

  GroupingSet(std::span<const GroupedInput> inputs, const std::vector<Collation>& collations, GroupingMask mask,
              InterruptCheck& interrupts);

  // Numbered as their first details are, and with NULL for a dimension that is totalled over.
  const Groups& groups() const { return totals_ ? *totals_ : *details_; }
  std::span<const std::uint32_t> details_of(std::uint32_t group, std::size_t input) const;
  // kNoGroup where the input does not count.
  std::uint32_t group_of(std::uint32_t detail, std::size_t input) const;
  // The group that holds one of a finer set.
  std::uint32_t group_above(const GroupingSet& finer, std::uint32_t group) const;

 private:
  struct InputDetails {
    std::vector<std::uint32_t> groups = {};  // by detail
    std::vector<std::uint32_t> sorted = {};  // by their groups
    std::vector<std::uint32_t> starts = {};  // in `sorted`, by group
  };

  void add(const GroupedInput& input, GroupingMask mask, InterruptCheck& interrupts);

  const Groups* details_;
  std::optional<Groups> totals_;  // nothing where they are the details of the only input
  std::vector<InputDetails> inputs_;
};

// Makes each set when it is first asked for.
class GroupingSets {
 public:
  GroupingSets(std::vector<GroupedInput> inputs, std::vector<Collation> collations, InterruptCheck& interrupts)
      : inputs_(std::move(inputs)), collations_(std::move(collations)), interrupts_(interrupts) {}

  const GroupingSet& at(GroupingMask mask) {
    return sets_.try_emplace(mask, inputs_, collations_, mask, interrupts_).first->second;
  }
  // Ends the life of all but the detail.
  void forget_totals() { sets_.erase(sets_.upper_bound(0), sets_.end()); }

  std::span<const GroupedInput> inputs() const { return inputs_; }
  const std::vector<Collation>& collations() const { return collations_; }

 private:
  std::vector<GroupedInput> inputs_;
  std::vector<Collation> collations_;
  InterruptCheck& interrupts_;
  std::map<GroupingMask, GroupingSet> sets_;
};

}  // namespace almanac
