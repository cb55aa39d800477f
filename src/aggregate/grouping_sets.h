// Subtotals: each row counts in its own group, and in one more for each level of a rollup or a cube.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "aggregate/grouping_set.h"
#include "values/key.h"

namespace almanac {

// Numbers the groups of all levels in one sequence, at one hash look-up per row.
class GroupingSets {
 public:
  GroupingSets(std::vector<Collation> collations, std::vector<std::uint64_t> levels);

  // The groups in which a row counts, one per level. They last until the next call.
  std::span<const std::uint32_t> insert(Row row) {
    const KeyTable::Entry entry = details_.insert(row);
    if (levels_.size() == 1) return {&(only_ = entry.id), 1};
    if (entry.is_new) add_levels(row);
    return std::span(memberships_).subspan(entry.id * levels_.size(), levels_.size());
  }

  std::uint32_t size() const { return levels_.size() == 1 ? details_.size() : all_.size(); }
  // Writes the group's dimensions, NULL where totalled over, and returns its mask.
  std::uint64_t get(std::uint32_t group, std::span<Value> dimensions) const;

 private:
  void add_levels(Row row);

  std::vector<std::uint64_t> levels_;
  Groups details_;
  Groups all_;  // by the dimensions and then the mask
  std::vector<std::uint32_t> memberships_;
  std::uint32_t only_ = 0;
  mutable std::vector<Value> scratch_;
};

}  // namespace almanac
