#include "drawing/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>

namespace almanac {
namespace {

constexpr std::array<std::string_view, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

// From 0 to 1. Long doubles, since the distance between two doubles may not fit in one.
long double height(long double value, long double low, long double high) {
  if (std::isinf(value)) return value > 0 ? 1 : 0;
  return low == high ? 0.4L : (value - low) / (high - low);
}

long double ticks(Instant instant) { return static_cast<long double>(instant.time_since_epoch().count()); }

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
  const auto position = [&](Instant instant) {
    return (ticks(instant) - ticks(axis.from)) * width / (ticks(axis.to) - ticks(axis.from));
  };
  int first = 0;
  int end = 0;
  if (const Interval shown = interval.shared_with(axis); !shown.empty()) {
    first = static_cast<int>(std::ceil(position(shown.from) - 0.5L));
    end = static_cast<int>(std::ceil(position(shown.to) - 0.5L));
    if (first == end) {
      first = std::min(static_cast<int>((position(shown.from) + position(shown.to)) / 2), width - 1);
      end = first + 1;
    }
  }
  std::string line;
  for (int cell = 0; cell < width; ++cell) line += cell >= first && cell < end ? "█" : "·";
  return line;
}

}  // namespace almanac
