#include "derive/changed_times.h"

#include <algorithm>

namespace almanac::derive {

void coalesce(std::vector<Interval>& intervals, Duration gap) {
  std::ranges::sort(intervals, {}, &Interval::from);
  std::size_t kept = 0;
  for (const Interval next : intervals) {
    if (kept > 0 && next.from - gap <= intervals[kept - 1].to) {
      intervals[kept - 1].to = std::max(intervals[kept - 1].to, next.to);
    } else {
      intervals[kept++] = next;
    }
  }
  intervals.resize(kept);
}

// Changes mostly come in order of time, and then take no room.
void ChangedTimes::add(std::uint32_t series, Interval times) {
  if (series >= series_.size()) series_.resize(series + 1);
  std::vector<Interval>& known = series_[series];
  if (known.empty() || times.from < known.back().from || times.from - gap_ > known.back().to)
    return known.push_back(times);
  known.back().to = std::max(known.back().to, times.to);
}

std::vector<Interval> ChangedTimes::of(std::uint32_t series) const {
  std::vector<Interval> times = series < series_.size() ? series_[series] : std::vector<Interval>{};
  coalesce(times, gap_);
  return times;
}

}  // namespace almanac::derive
