#include "derive/repeated_hour.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace almanac::derive {
namespace {

// Where the second pass starts among the readings of one source in one repeated stretch. A logger that writes once an
// hour shows it by the same time twice.
std::optional<std::size_t> step_back(std::span<const TimedReading> readings, std::span<const std::size_t> positions) {
  if (positions.size() == 2 && readings[positions[0]].time() == readings[positions[1]].time()) return 1;
  std::optional<std::size_t> found;
  for (std::size_t i = 1; i < positions.size(); ++i) {
    if (!readings[positions[i]].precedes(readings[positions[i - 1]])) continue;
    if (found) return std::nullopt;
    found = i;
  }
  return found;
}

}  // namespace

void place_second_passes(std::span<TimedReading> readings, std::span<std::size_t> repeated, const TimeZone& zone,
                         const std::function<void(const TimedReading&)>& in_doubt) {
  const auto stretch_of = [&](std::size_t position) {
    return std::pair(readings[position].source(), zone.repeated_at(readings[position].time()).from);
  };
  std::ranges::stable_sort(repeated, {}, stretch_of);
  while (!repeated.empty()) {
    const auto end = std::ranges::upper_bound(repeated, stretch_of(repeated.front()), {}, stretch_of);
    const std::span<const std::size_t> together(repeated.begin(), end);
    const Interval passes = zone.repeated_at(readings[together.front()].time());
    const std::optional<std::size_t> second = step_back(readings, together);
    if (!second) in_doubt(readings[together.front()]);
    for (const std::size_t position : together.subspan(second.value_or(together.size()))) {
      readings[position].move_by((passes.to - passes.from) / 2);
    }
    repeated = repeated.subspan(together.size());
  }
}

}  // namespace almanac::derive
