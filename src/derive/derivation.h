// Computes a range of windows: measures them, evaluates the values, and fills those that hold no reading.
// It costs O(readings + windows), and what the ValueEvaluator costs.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "derive/dependencies.h"
#include "derive/window_aggregator.h"

namespace almanac::derive {

// Evaluates what the option value holds beside the measures themselves.
class ValueEvaluator {
 public:
  virtual ~ValueEvaluator() = default;
  // Those of each measure that is a kAggregate, with a row for each reading. They last until the next call.
  virtual std::span<const AggregateInput> arguments(Readings readings) = 0;
  // Writes a window's values.
  virtual void evaluate(const MeasuredWindow& window, std::span<OwnedValue> values) = 0;
};

// Takes a window's number, its stored time and its values.
using EmitRow = std::function<void(std::int64_t, Instant, Row)>;

// What to do at a window whose value hangs on a reading that has yet to come.
enum class Undecided : std::uint8_t { kStop, kGuess };

// Emits the windows of `range` in order, and returns the number of the last one that it dealt with.
// `empty_windows` counts those with no reading through a whole run; past 5 million, this throws.
std::int64_t derive_windows(WindowDependencies& dependencies, WindowRange range, Undecided undecided,
                            ValueEvaluator& evaluator, const EmitRow& emit, std::int64_t& empty_windows);

}  // namespace almanac::derive
