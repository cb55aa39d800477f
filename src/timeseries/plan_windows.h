// Windows over a plan, whose rows may name periods that a window holds only a part of. A sum takes of such a row the
// share of its days that the window holds. Any other aggregate counts the row whole.
//
//   cells    [ March      )[ April      )[ May        )
//   window   [                  )
//   sum        all of it    10/30
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "aggregate/function.h"
#include "timeseries/cell_index.h"

namespace almanac::timeseries {

// For each of a group's cells, the latest day that it or an earlier one holds.
void days_reached(GroupCells cells, std::vector<Day>& out);

class PlanWindows {
 public:
  // Each run begins with the first cell that reaches its window, and ends with the last that begins in it or before.
  PlanWindows(GroupCells cells, std::span<const StateRun> runs, std::span<const DayWindow> windows,
              InterruptCheck& interrupts);

  // As AggregateStates::evaluate.
  void evaluate(const AggregateFunction& function, AggregateStates& states, std::span<Value> out, Arena& arena,
                InterruptCheck& interrupts) const;

 private:
  struct Share {
    std::size_t window;
    std::uint32_t position;
    std::int64_t days;  // that the window holds
  };

  void add(StateRun run, DayWindow window, std::uint32_t longest);

  GroupCells cells_;
  // By window: the cells that begin in it, and of those a run that it holds whole. The others that it meets are shares.
  std::vector<StateRun> begun_;
  std::vector<StateRun> whole_;
  std::vector<Share> shares_;
  // All that it meets, in `listed_`. A year's row beside those of its months can leave gaps, and then a list is added.
  std::vector<StateRun> met_;
  std::vector<StateId> listed_;
};

}  // namespace almanac::timeseries
