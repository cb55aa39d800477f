// Finds the intervals of one key that overlap a given one.
//
// Entries are sorted by key, then `from`, then row. A key's entries are searched by bisection where their ends
// ascend too, as in any clean history. Otherwise they form an implicit search tree, each node of which knows the
// latest end below it. Building costs O(n log n), a search O(log n) per interval found at worst.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "intervals/interval.h"
#include "values/pulse.h"

namespace almanac {

class IntervalIndex {
 public:
  struct Entry {
    Interval interval;
    std::uint32_t key;  // dense, as from a KeyTable
    std::uint32_t row;
  };

  IntervalIndex() = default;
  // Empty intervals are listed by of_key(), but overlap nothing.
  IntervalIndex(std::vector<Entry> entries, Pulse& pulse);

  // One more than the greatest key.
  std::uint32_t keys() const { return static_cast<std::uint32_t>(nested_.size()); }

  std::span<const Entry> of_key(std::uint32_t key) const {
    if (key >= keys()) return {};
    return std::span(entries_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
  }

  // Calls visit(const Entry&) in the order of `from`.
  template <class Visit>
  void overlapping(std::uint32_t key, Interval probe, Visit&& visit) const {
    if (key >= keys() || probe.empty()) return;
    if (nested_[key]) return search_tree(starts_[key], starts_[key + 1], probe, visit);
    const std::span<const Entry> history = of_key(key);
    auto entry = std::ranges::partition_point(history, [&](const Entry& e) { return e.interval.to <= probe.from; });
    for (; entry != history.end() && entry->interval.from < probe.to; ++entry) visit(*entry);
  }

 private:
  template <class Visit>
  void search_tree(std::uint32_t first, std::uint32_t last, Interval probe, Visit& visit) const {
    while (first < last) {
      const std::uint32_t middle = first + (last - first) / 2;
      if (latest_end_[middle] <= probe.from) return;
      search_tree(first, middle, probe, visit);
      const Entry& entry = entries_[middle];
      if (entry.interval.from >= probe.to) return;
      if (entry.interval.overlaps(probe)) visit(entry);
      first = middle + 1;
    }
  }
  Instant build_tree(std::uint32_t first, std::uint32_t last);

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> starts_;
  std::vector<bool> nested_;  // per key: does it need the tree?
  std::vector<Instant> latest_end_;
};

}  // namespace almanac
