// The time that intervals cover, and the time that they leave.
//
//   rows        |-----|   |---|        |----|
//                  |------|
//   stretches   |-------------|        |----|
//   whole     |--------------------------|
//   uncovered |-|             |--------|
#pragma once

#include <cassert>
#include <cstdint>
#include <span>
#include <vector>

#include "intervals/interval_index.h"
#include "intervals/span.h"

namespace almanac {

// Makes `stretch` cover `next` too, if they overlap or meet. Precondition: `next` does not start before it.
inline bool absorb(Span& stretch, const Span& next) {
  assert(next.from.at >= stretch.from.at);
  if (next.from.at > stretch.to.instant()) return false;
  stretch = {earlier_bound(stretch.from, next.from), later_bound(stretch.to, next.to)};
  return true;
}

// Appends the longest pieces of `whole` that lie outside `stretches`, which are in order and apart.
// Costs O(log n + pieces).
void append_uncovered(const Span& whole, std::span<const Span> stretches, std::vector<Span>& pieces);

// The stretches of each key of an index.
class Coverage {
 public:
  Coverage() = default;
  // `spans` is by row, or empty where every row is valid always.
  Coverage(const IntervalIndex& index, std::span<const Span> spans, InterruptCheck& interrupts);

  std::span<const Span> of_key(std::uint32_t key) const {
    if (key + std::uint64_t{1} >= starts_.size()) return {};
    return std::span(stretches_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
  }

 private:
  std::vector<Span> stretches_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace almanac
