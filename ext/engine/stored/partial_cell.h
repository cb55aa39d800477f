// The rows of one input that agree in their key columns, their time class and their stripe; or some of them, since
// appended rows may make a second cell beside a stored one.
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "values/value.h"

namespace almanac {

// A hash of what those rows agree in. Cells that happen to share one are computed again together.
using CellTag = std::uint32_t;
inline constexpr CellTag kMostCellTag = (1 << 24) - 1;

// The time class of a cell that holds only warnings: those that rows raised before they had a cell. A row that a slicer
// rules out at its default counts for nothing but its time, under the complement of its class.
inline constexpr std::int64_t kOnlyWarnings = -(std::int64_t{1} << 33);

struct PartialCell {
  Row key;
  std::int64_t time_class = 0;
  CellTag tag = 0;
  std::int64_t first_row = 0;
  std::string_view states = {};
  std::string_view warnings = {};  // cell_warnings.h
};

struct RowInCell {
  std::int64_t row;
  std::int64_t time_class;
  CellTag tag;

  bool operator==(const RowInCell&) const = default;
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the implied 0
  std::strong_ordering operator<=>(const RowInCell&) const = default;
};

}  // namespace almanac
