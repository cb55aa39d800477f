#include "temporal/faults.h"

namespace almanac {

std::optional<HistoryFault> HistoryFaults::gap_before(std::uint32_t row) {
  const std::uint32_t before = furthest_;
  if (before == kNoRow || spans_[row].to.instant() > spans_[before].to.instant()) furthest_ = row;
  if (before == kNoRow || spans_[before].to.instant() >= spans_[row].from.at) return std::nullopt;
  return HistoryFault{HistoryFault::Kind::kGap, {spans_[before].to, spans_[row].from}, before, row};
}

std::optional<HistoryFault> HistoryFaults::next() {
  using enum HistoryFault::Kind;
  for (; !rest_.empty(); rest_ = rest_.subspan(1), partner_ = 0) {
    const IntervalEntry& first = rest_.front();
    if (partner_ == 0) {
      partner_ = 1;
      if (const std::optional<HistoryFault> gap = gap_before(first.row)) return gap;
    }
    if (partner_ == rest_.size() || rest_[partner_].interval.from >= first.interval.to) continue;
    const IntervalEntry& other = rest_[partner_++];
    return HistoryFault{other.interval == first.interval ? kDuplicate : kOverlap,
                        spans_[first.row].shared_with(spans_[other.row]), first.row, other.row};
  }
  return std::nullopt;
}

}  // namespace almanac
