#include "intervals/interval_index.h"

#include <array>
#include <numeric>
#include <tuple>

namespace almanac {

IntervalIndex::IntervalIndex(std::vector<Entry> entries, Pulse& pulse) {
  if (entries.empty()) return;
  nested_.resize(std::ranges::max(entries, {}, &Entry::key).key + std::size_t{1});
  starts_.resize(nested_.size() + 1);
  for (const Entry& entry : entries) ++starts_[entry.key + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

  // A stable counting sort by key, so that a history that came in order stays in order.
  if (std::ranges::is_sorted(entries, {}, &Entry::key)) {
    entries_ = std::move(entries);
  } else {
    entries_.resize(entries.size());
    std::vector<std::uint32_t> next = starts_;
    for (const Entry& entry : entries) entries_[next[entry.key]++] = entry;
    entries = std::vector<Entry>();
  }

  const auto earlier = [&pulse](const Entry& a, const Entry& b) {
    pulse.tick();
    return std::tie(a.interval.from, a.row) < std::tie(b.interval.from, b.row);
  };
  for (std::uint32_t key = 0; key < keys(); ++key) {
    const auto history = std::span(entries_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
    if (!std::ranges::is_sorted(history, earlier)) std::ranges::sort(history, earlier);
    nested_[key] = !std::ranges::is_sorted(history, {}, [](const Entry& e) { return e.interval.to; }) ||
                   std::ranges::any_of(history, [](const Entry& e) { return e.interval.empty(); });
    if (!nested_[key]) continue;
    latest_end_.resize(entries_.size());
    build_tree(starts_[key], starts_[key + 1]);
  }
}

void IntervalIndex::look_ahead(std::span<const Probe> probes, std::vector<std::uint32_t>& rows) const {
  constexpr std::uint32_t kFewRows = 3;
  std::array<Bisection, kBatch> places;
  std::uint32_t longest = 0;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (probes[i].key < keys() && !nested_[probes[i].key]) places[i] = whole(probes[i].key);
    longest = std::max(longest, places[i].count);
  }
  for (; longest > 1; longest -= longest / 2) {
    for (std::size_t i = 0; i < probes.size(); ++i) {
      halve(places[i], probes[i].interval.from);
      __builtin_prefetch(&entries_[places[i].first + places[i].count / 2]);
    }
  }
  rows.clear();
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (places[i].count == 0) continue;
    const std::uint32_t last = std::min(places[i].first + kFewRows, starts_[probes[i].key + 1]);
    for (std::uint32_t at = places[i].first; at < last; ++at) {
      if (entries_[at].interval.to > probes[i].interval.from && entries_[at].interval.from < probes[i].interval.to) {
        rows.push_back(entries_[at].row);
      }
    }
  }
}

Instant IntervalIndex::build_tree(std::uint32_t first, std::uint32_t last) {
  if (first == last) return kBeginning;
  const std::uint32_t middle = first + (last - first) / 2;
  latest_end_[middle] =
      std::max({build_tree(first, middle), entries_[middle].interval.to, build_tree(middle + 1, last)});
  return latest_end_[middle];
}

}  // namespace almanac
