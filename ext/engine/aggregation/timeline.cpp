#include "engine/aggregation/timeline.h"

#include <algorithm>

namespace almanac {

CellList Timeline::cells_of(std::size_t /*input*/, std::span<const std::uint32_t> groups, CellBuffer& room) {
  room.buckets.resize(groups.size());
  return {room.buckets, groups};
}

void Timeline::find_periods(WindowKind /*window*/, std::size_t /*input*/, CellList cells, PeriodRun /*periods*/,
                            std::vector<std::uint32_t>& out) {
  if (cells.size() > 0) out.push_back(0);
}

void Timeline::evaluate(std::size_t /*call*/, AggregateStates& states, WindowKind /*window*/, CellList cells,
                        PeriodList /*periods*/, std::span<Value> out, Arena& arena, InterruptCheck& interrupts) {
  if (cells.size() > 1) {
    const StateRun all{0, cells.size()};
    states.evaluate(cells.states, {&all, 1}, out, arena, interrupts);
  } else {
    out[0] = cells.size() == 0 ? Value{} : arena.keep(states.finalize(cells.states[0]));
  }
}

void merge_ascending(std::vector<std::uint32_t>& numbers, std::size_t middle) {
  if (middle == 0 || middle == numbers.size()) return;
  const auto second = numbers.begin() + static_cast<std::ptrdiff_t>(middle);
  if (std::includes(numbers.begin(), second, second, numbers.end())) return numbers.resize(middle);
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

}  // namespace almanac
