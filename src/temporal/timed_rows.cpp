#include "temporal/timed_rows.h"

namespace almanac {

// Entries are dealt out by key here, which spares the index a second copy of them.
IntervalIndex TimedRows::index(Pulse& pulse) {
  std::vector<std::uint32_t> next;
  for (const std::uint32_t key : keys) {
    if (key == kNoKey) continue;
    if (key >= next.size()) next.resize(key + std::size_t{1});
    ++next[key];
  }
  std::uint32_t total = 0;
  for (std::uint32_t& place : next) {
    const std::uint32_t count = place;
    place = total;
    total += count;
  }

  std::vector<IntervalIndex::Entry> entries(total);
  for (std::uint32_t row = 0; row < keys.size(); ++row) {
    if (keys[row] == kNoKey) continue;
    const Interval interval =
        dates.empty() ? span(row).interval() : Interval{dates[row].first, dates[row].first + Duration{1}};
    entries[next[keys[row]]++] = {interval, keys[row], row};
  }
  keys = std::vector<std::uint32_t>();
  return {std::move(entries), pulse};
}

}  // namespace almanac
