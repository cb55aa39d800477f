#pragma once

#include <cstdint>
#include <vector>

#include "intervals/interval.h"

namespace almanac::derive {

// Sorts the intervals, and joins those that are no more than `gap` apart.
void coalesce(std::vector<Interval>& intervals, Duration gap);

// For each series, the times at which readings have changed. Those no more than `gap` apart are taken as one stretch.
class ChangedTimes {
 public:
  explicit ChangedTimes(Duration gap) : gap_(gap) {}

  void add(std::uint32_t series, Interval times);
  // One more than the last series that has any.
  std::uint32_t size() const { return static_cast<std::uint32_t>(series_.size()); }
  // In order, and apart.
  std::vector<Interval> of(std::uint32_t series) const;

 private:
  Duration gap_;
  std::vector<std::vector<Interval>> series_;
};

}  // namespace almanac::derive
