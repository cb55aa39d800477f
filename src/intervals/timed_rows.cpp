#include "intervals/timed_rows.h"

#include <numeric>

namespace almanac {

std::vector<std::uint32_t> key_starts(std::span<const std::uint32_t> keys) {
  std::vector<std::uint32_t> starts(1);
  for (const std::uint32_t key : keys) {
    if (key == kNoKey) continue;
    if (key + std::size_t{1} >= starts.size()) starts.resize(key + std::size_t{2});
    ++starts[key + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

IntervalIndex TimedRows::index(InterruptCheck& interrupts) {
  std::vector<IntervalEntry> entries = entries_by_key(keys, [&](std::uint32_t row) {
    return dates.empty() ? span(row).interval() : KeyDates::at(dates[row].first).as_probe();
  });
  keys = std::vector<std::uint32_t>();
  return {std::move(entries), interrupts};
}

}  // namespace almanac
