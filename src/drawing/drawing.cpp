#include "drawing/drawing.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>

#include "aggregate/decimal.h"

namespace almanac {
namespace {

constexpr std::array<std::string_view, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

// From 0 to 1.
double height(double value, double low, double high) {
  if (std::isinf(value)) return value > 0 ? 1 : 0;
  if (std::isinf(high - low)) return height(value / 2, low / 2, high / 2);
  return low == high ? 0.4 : (value - low) / (high - low);
}

Int128 ticks(Instant instant) { return instant.time_since_epoch().count(); }

}  // namespace

std::string sparkline(std::span<const std::optional<double>> values) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const std::optional<double>& value : values) {
    if (!value || std::isinf(*value)) continue;
    low = std::min(low, *value);
    high = std::max(high, *value);
  }
  std::string line;
  for (const std::optional<double>& value : values) {
    line += value ? kBars[static_cast<std::size_t>(std::lround(height(*value, low, high) * (kBars.size() - 1)))] : " ";
  }
  return line;
}

std::string timeline(Interval interval, Interval axis, int width) {
  assert(!axis.empty() && width > 0);
  const Int128 length = ticks(axis.to) - ticks(axis.from);
  // In cells, times `length`.
  const auto position = [&](Instant instant) { return (ticks(instant) - ticks(axis.from)) * width; };
  const auto nearest_edge = [&](Instant instant) {
    return static_cast<int>((2 * position(instant) + length - 1) / (2 * length));
  };
  int first = 0;
  int end = 0;
  if (const Interval shown = interval.shared_with(axis); !shown.empty()) {
    first = nearest_edge(shown.from);
    end = nearest_edge(shown.to);
    if (first == end) {
      first = std::min(static_cast<int>((position(shown.from) + position(shown.to)) / (2 * length)), width - 1);
      end = first + 1;
    }
  }
  std::string line;
  for (int cell = 0; cell < width; ++cell) line += cell >= first && cell < end ? "█" : "·";
  return line;
}

}  // namespace almanac
