// Finds the intervals of one key that overlap a given one.
//
// Entries are sorted by key, then `from`, then row. Where a key's ends ascend too, as in any clean history, a search
// starts at the place that evenly spread ends would give, and goes outwards in doubling steps. Otherwise the entries
// form an implicit search tree, each node of which knows the latest end below it. Building costs O(n log n), a search
// O(log n) per interval found at worst.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "intervals/interval.h"
#include "values/interrupt_check.h"

namespace almanac {

// A key that matches nothing, and the row of an input that an outer join leaves out.
inline constexpr std::uint32_t kNoKey = UINT32_MAX;
inline constexpr std::uint32_t kNoRow = UINT32_MAX;

// The instants that must lie in an interval, by the first and the last of them. The default is none.
struct KeyDates {
  Instant first = kForever;
  Instant last = kBeginning;

  static KeyDates at(Instant instant) { return {instant, instant}; }
  // It might be any time, so only all time holds it.
  static KeyDates blank() { return {kBeginning, kForever - Duration{1}}; }

  // Of a cell that was read as a time.
  static KeyDates of(const std::optional<Time>& time) { return time ? at(time->instant) : blank(); }

  bool any() const { return first <= last; }
  bool lie_in(Interval interval) const { return interval.from <= first && last < interval.to; }
  KeyDates with(KeyDates other) const { return {std::min(first, other.first), std::max(last, other.last)}; }
  // For IntervalIndex::search: the intervals that hold them. Precondition: any().
  Interval as_probe() const {
    assert(any());
    return {last, first + Duration{1}};
  }
};

struct IntervalEntry {
  Interval interval;
  std::uint32_t key;  // dense, as from a KeyTable
  std::uint32_t row;
};

class IntervalIndex {
 public:
  IntervalIndex() = default;
  // Empty intervals are listed by of_key(), but overlap nothing.
  IntervalIndex(std::vector<IntervalEntry> entries, InterruptCheck& interrupts);

  // One more than the greatest key.
  std::uint32_t keys() const { return static_cast<std::uint32_t>(nested_.size()); }

  std::span<const IntervalEntry> of_key(std::uint32_t key) const {
    if (key >= keys()) return {};
    return std::span(entries_).subspan(histories_[key].start, histories_[key + 1].start - histories_[key].start);
  }

  // Does one of the key's intervals end before an earlier one does? If not, a search finds neighbours.
  bool nests(std::uint32_t key) const { return nested_[key]; }

  // Do two intervals of one key overlap? O(n).
  bool has_overlaps() const;

  // How many of the key's intervals have ended at `instant`. Precondition: they do not nest.
  std::uint32_t ended_by(std::uint32_t key, Instant instant) const;

  // Calls visit(const IntervalEntry&) in the order of `from`.
  template <class Visit>
  void overlapping(std::uint32_t key, Interval probe, Visit&& visit) const {
    if (probe.empty()) return;
    search(key, probe, [&](const IntervalEntry& entry) {
      visit(entry);
      return true;
    });
  }

  // Visits the entries that end after probe.from and start before probe.to, in the order of `from`, for as long as
  // visit(const IntervalEntry&) returns true. So the probe {last, first + 1} finds those that hold both `first` and
  // `last`.
  template <class Visit>
  void search(std::uint32_t key, Interval probe, const Visit& visit) const {
    if (key >= keys()) return;
    if (nested_[key]) {
      search_tree(histories_[key].start, histories_[key + 1].start, probe, visit);
      return;
    }
    for (const IntervalEntry& entry : of_key(key).subspan(ended_by(key, probe.from))) {
      if (entry.interval.from >= probe.to || !visit(entry)) return;
    }
  }

  // Puts in the place of each key the row whose interval holds its dates, or kNoRow. Precondition: no interval is
  // empty, and none overlaps another of its key.
  void find_holding(std::span<std::uint32_t> keys, std::span<const KeyDates> dates) const;

  struct Probe {
    std::uint32_t key;
    Interval interval;
  };
  static constexpr std::size_t kBatch = 32;  // probes enough to hide the wait

  // A search of a large index mostly waits for memory. This starts a batch of searches side by side, so that their
  // waits overlap, and leaves in the cache what search() will need. `rows` gets the first few rows that each finds.
  void look_ahead(std::span<const Probe> probes, std::vector<std::uint32_t>& rows) const;

 private:
  // Where a key's entries begin, and the straight line through their ends.
  struct KeyRange {
    std::uint32_t start = 0;
    float entries_per_tick = 0;
    double first_end = 0;
  };
  // About ended_by(), but less than the number of entries, of which there must be some.
  std::uint32_t guess(std::uint32_t key, Instant instant) const;

  static constexpr std::size_t kSideBySide = 256;
  void find_side_by_side(std::span<std::uint32_t> keys, std::span<const KeyDates> dates) const;

  // False once the search is over.
  template <class Visit>
  bool search_tree(std::uint32_t first, std::uint32_t last, Interval probe, const Visit& visit) const {
    while (first < last) {
      const std::uint32_t middle = first + (last - first) / 2;
      if (latest_end_[middle] <= probe.from) return true;
      const IntervalEntry& entry = entries_[middle];
      if (!search_tree(first, middle, probe, visit) || entry.interval.from >= probe.to) return false;
      if (entry.interval.to > probe.from && !entry.interval.empty() && !visit(entry)) return false;
      first = middle + 1;
    }
    return true;
  }
  Instant build_tree(std::uint32_t first, std::uint32_t last);

  std::vector<IntervalEntry> entries_;
  std::vector<KeyRange> histories_;  // by key, and one more
  std::vector<bool> nested_;         // per key: does it need the tree?
  std::vector<Instant> latest_end_;
};

}  // namespace almanac
