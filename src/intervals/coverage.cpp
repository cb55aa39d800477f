#include "intervals/coverage.h"

#include <algorithm>

namespace almanac {

void append_uncovered(const Span& whole, std::span<const Span> stretches, std::vector<Span>& pieces) {
  Bound from = whole.from;
  auto stretch = std::ranges::partition_point(stretches, [&](const Span& s) { return s.to.instant() <= from.at; });
  for (; stretch != stretches.end() && stretch->from.at < whole.to.instant(); ++stretch) {
    if (from.at < stretch->from.at) pieces.push_back({from, stretch->from});
    from = stretch->to;
  }
  if (from.instant() < whole.to.instant()) pieces.push_back({from, whole.to});
}

Coverage::Coverage(const IntervalIndex& index, std::span<const Span> spans, InterruptCheck& interrupts) {
  for (std::uint32_t key = 0; key < index.keys(); ++key) {
    for (const IntervalEntry& entry : index.of_key(key)) {
      interrupts.poll();
      const Span span = spans.empty() ? Span{} : spans[entry.row];
      if (stretches_.size() == starts_.back() || !absorb(stretches_.back(), span)) stretches_.push_back(span);
    }
    starts_.push_back(stretches_.size());
  }
}

}  // namespace almanac
