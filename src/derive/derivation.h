// Computes a range of windows: measures them, evaluates the values, and fills those that hold no reading.
// It costs O(readings + windows), and what `Evaluate` costs.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "derive/measurer.h"
#include "derive/timeline.h"

namespace almanac::derive {

// Writes a window's values.
using Evaluate = std::function<void(const Measured&, std::span<OwnedValue>)>;
// Takes a window's number, its stored time and its values.
using Emit = std::function<void(std::int64_t, Instant, Row)>;

// What to do at a window whose value hangs on a reading that has yet to come.
enum class Undecided : std::uint8_t { kStop, kGuess };

// Emits the windows of `range` in order, and returns the number of the last one that it dealt with.
// `empty_windows` counts those with no reading through a whole run; past 5 million, this throws.
std::int64_t derive_windows(Timeline& timeline, Range range, Undecided undecided, const Evaluate& evaluate,
                            const Emit& emit, std::int64_t& empty_windows);

}  // namespace almanac::derive
