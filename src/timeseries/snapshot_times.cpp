#include "timeseries/snapshot_times.h"

#include <iterator>

namespace almanac::timeseries {

void SnapshotTimes::add(Bucket bucket, Time time) {
  const Snapshot snapshot{bucket, {time.instant, time.nanoseconds}};
  BucketSnapshots& known = by_start_.try_emplace(bucket.start(), BucketSnapshots{snapshot, snapshot}).first->second;
  if (snapshot.time < known.first.time) known.first = snapshot;
  if (known.last.time < snapshot.time) known.last = snapshot;
}

std::optional<Snapshot> SnapshotTimes::at(BalanceEdge edge, Interval window, bool is_plan) const {
  if (window.empty()) return std::nullopt;
  auto from = by_start_.lower_bound(window.from);
  const auto to = by_start_.lower_bound(window.to);
  if (is_plan && from != by_start_.begin() && days_met(window).meets(std::prev(from)->second.last.bucket.days()))
    --from;
  if (from == to) return std::nullopt;
  return edge == BalanceEdge::kOpening ? from->second.first : std::prev(to)->second.last;
}

}  // namespace almanac::timeseries
