// What the second stage of an aggregation knows of time: which cells a group has, and which of them a window holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "aggregate/cell_list.h"
#include "aggregate/function.h"

namespace almanac {

// Positions among the output periods, ascending.
using PeriodList = std::span<const std::uint32_t>;

// The same, from `from` up to but not including `to`.
struct PeriodRun {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
};

// It gives some days for each output period.
struct WindowKind {
  std::size_t type;          // of the column
  std::size_t time_context;  // in MeasureSet::time_contexts()

  bool operator==(const WindowKind&) const = default;
};

// By itself it is that of an operator with no time: one period, whose one window holds the one cell of each group.
class Timeline {
 public:
  virtual ~Timeline() = default;

  virtual PeriodRun periods() const { return {0, 1}; }
  // Equal for groups that have the same windows.
  virtual std::string_view variant() const { return {}; }

  // Those of some detail groups of an input. They may lie in `room`, or in `groups`.
  virtual CellList cells_of(std::size_t input, std::span<const std::uint32_t> groups, CellBuffer& room);
  // A part of the cells that holds all that the values of these periods depend on.
  virtual StateRun reach(std::size_t /*input*/, CellList cells, PeriodRun /*periods*/) { return {0, cells.size()}; }
  // Appends those of the periods whose window holds one of the cells.
  virtual void find_periods(WindowKind window, std::size_t input, CellList cells, PeriodRun periods,
                            std::vector<std::uint32_t>& out);
  // The call's value for each of the periods; NULL where the window holds no cell. Bytes go to `arena`.
  virtual void evaluate(std::size_t call, AggregateStates& states, WindowKind window, CellList cells,
                        PeriodList periods, std::span<Value> out, Arena& arena, InterruptCheck& interrupts);
};

// Puts a list of periods or keys in order, each once. Precondition: those before `middle` are, and so are the rest.
void merge_ascending(std::vector<std::uint32_t>& numbers, std::size_t middle);

}  // namespace almanac
