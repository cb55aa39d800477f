#include "downsample/extremes.h"

#include <algorithm>
#include <cassert>
#include <tuple>
#include <utility>

namespace almanac {

void choose_extremes(std::span<ChartPoint> series, std::size_t most, std::vector<std::uint32_t>& rows,
                     InterruptCheck& interrupts) {
  assert(std::cmp_greater_equal(most, kFewestPoints));
  const auto precedes = [&](const ChartPoint& a, const ChartPoint& b) {
    interrupts.poll();
    return std::tie(a.time, a.row) < std::tie(b.time, b.row);
  };
  if (!std::ranges::is_sorted(series, precedes)) std::ranges::sort(series, precedes);
  if (series.size() <= most) {
    for (const ChartPoint& point : series) rows.push_back(point.row);
    return;
  }

  const std::span<const ChartPoint> inner = series.subspan(1, series.size() - 2);
  const std::uint64_t stretches = (most - 2) / 2;
  const auto start_of = [&](std::uint64_t stretch) {
    return inner.begin() + static_cast<std::ptrdiff_t>(stretch * inner.size() / stretches);
  };
  const auto is_less = [&](const ChartPoint& a, const ChartPoint& b) {
    interrupts.poll();
    return compare(a.value, b.value) < 0;
  };
  rows.push_back(series.front().row);
  for (std::uint64_t stretch = 0; stretch < stretches; ++stretch) {
    // The first of the least and the last of the greatest, which are two rows even where all values are equal.
    const auto [least, greatest] = std::minmax_element(start_of(stretch), start_of(stretch + 1), is_less);
    rows.push_back(std::min(least, greatest)->row);
    rows.push_back(std::max(least, greatest)->row);
  }
  rows.push_back(series.back().row);
}

}  // namespace almanac
