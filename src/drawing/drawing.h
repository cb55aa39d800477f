// Series and intervals as a line of UTF-8 text, one character a cell. The cost is linear in the cells.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "intervals/interval.h"

namespace almanac {

// A bar for each value, in eight heights from the least finite value to the greatest; a space where there is none.
std::string sparkline(std::span<const std::optional<double>> values);

// Where `interval` lies on `axis`, which is cut into `width` equal cells. A cell is filled when its middle is in the
// interval, so intervals that meet share no cell; one that is too short for any middle still gets the cell it is in.
// Preconditions: the axis is bounded and not empty, and the width is positive.
std::string timeline(Interval interval, Interval axis, int width);

}  // namespace almanac
