#pragma once

#include <span>

#include "aggregate/function.h"

namespace almanac {

// AggregateStates::evaluate() by a window that is empty at first, and gives up its oldest states first. Returns the run
// that is left in it.
StateRun slide_over_runs(AggregateWindow& window, std::span<const StateId> list, std::span<const StateRun> runs,
                         std::span<Value> out, Arena& arena, InterruptCheck& interrupts);

}  // namespace almanac
