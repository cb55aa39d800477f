#include "engine/scan/scan_layout.h"

#include <algorithm>

namespace almanac {

ScanLayout::ScanLayout(const Input& input, std::span<const std::size_t> kept, std::span<const std::size_t> naming)
    : input_(input), positions_(input.size(), SIZE_MAX) {
  const auto fetch = [&](std::size_t column) {
    if (positions_[column] != SIZE_MAX) return;
    positions_[column] = columns_.size();
    columns_.push_back(column);
  };
  for (const std::size_t column : kept) {
    if (std::ranges::count(naming, column) == 0) fetch(column);
  }
  const std::size_t first_naming = columns_.size();
  for (const std::size_t column : naming) fetch(column);
  names_ = input.names(std::span(columns_).subspan(first_naming));
  for (const std::size_t column : kept) kept_width_ = std::max(kept_width_, positions_[column] + 1);
}

}  // namespace almanac
