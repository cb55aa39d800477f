// For snapshots=true: the times at which an input has any row, in any group.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "aggregate/function.h"
#include "timeseries/bucket.h"

namespace almanac::timeseries {

enum class BalanceEdge : std::uint8_t { kOpening, kClosing };

struct Snapshot {
  Bucket bucket;
  RowPlace time;
};

// It keeps two for each bucket, since no window parts one.
class SnapshotTimes {
 public:
  void add(Bucket bucket, Time time);
  // The window's first or last. In a plan, a period counts in each window that holds one of its days.
  std::optional<Snapshot> at(BalanceEdge edge, Interval window, bool is_plan) const;

 private:
  struct BucketSnapshots {
    Snapshot first;
    Snapshot last;
  };

  std::map<Instant, BucketSnapshots> by_start_;
};

}  // namespace almanac::timeseries
