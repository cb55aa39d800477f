// Brings one cache up to date. A little work is done at once, under the write lock. Much work leaves the lock:
//
//   begin()     locked     a successor takes a second place in the change logs, at their ends
//   compute()   unlocked   reads the tables, and keeps in memory what is to be written
//   finish()    locked     writes that, and the successor takes the place of the cache's own subscription
//
// Whatever others write meanwhile is pending for the successor, and laying a change over rows that have it already does
// no harm. Until finish() commits, the cache is as it was.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/stored/stored_cache.h"

namespace almanac {

// Bad data is no error here, as it is none without a cache: it is for a read to report.
void build_under_lock(const StoredCache& cache);

class Refresh {
 public:
  Refresh(const StoredCache& cache, bool rebuilds) : cache_(cache), rebuilds_(rebuilds) {}

  // Returns how many changes were pending. It is all that is needed, unless has_left_lock().
  std::int64_t begin(bool may_leave_lock);
  bool has_left_lock() const { return successor_.has_value(); }
  void compute();
  // False if there is nothing to write: it was too much to hold, or another refresh or definition came first.
  bool finish();

 private:
  // False if the cache has to be built.
  bool fold(RefreshScope& scope, std::size_t most_held);

  const StoredCache& cache_;
  bool rebuilds_;
  std::optional<Subscription> successor_;
  std::optional<ChunkWrites> writes_;
  std::string problem_;
};

}  // namespace almanac
