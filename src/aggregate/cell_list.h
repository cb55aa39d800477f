// The cells that count for one value of a result, in order of time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "aggregate/function.h"

namespace almanac {

// A bucket is a number that puts the cells in order of time. Several cells may have the same one.
struct CellList {
  std::span<const std::uint32_t> buckets = {};
  std::span<const StateId> states = {};

  std::uint32_t size() const { return static_cast<std::uint32_t>(states.size()); }
  CellList within(StateRun run) const {
    return {buckets.subspan(run.from, run.to - run.from), states.subspan(run.from, run.to - run.from)};
  }
};

struct CellBuffer {
  std::vector<std::uint32_t> buckets;
  std::vector<StateId> states;

  void add(std::uint32_t bucket, StateId state) {
    buckets.push_back(bucket);
    states.push_back(state);
  }
  void clear() {
    buckets.clear();
    states.clear();
  }
  CellList list() const { return {buckets, states}; }
};

// Cells in the order of a number that each one has, such as its key.
class SortedCells {
 public:
  // Cells with one number stay in their order. It takes linear time where numbers repeat.
  void assign(CellList cells, std::span<const std::uint32_t> numbers);

  CellList all() const { return cells_.list(); }
  // Each once, ascending.
  std::span<const std::uint32_t> numbers() const { return numbers_; }
  // Those with the number. Quickest where numbers are asked for in their order.
  CellList find(std::uint32_t number);
  // Those from the first number up to the last, and with it.
  CellList between(std::uint32_t first, std::uint32_t last) const;

 private:
  void sort_few(CellList cells, std::span<const std::uint32_t> numbers);

  CellBuffer cells_;
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> starts_;  // of each of numbers_, and then the end
  std::size_t found_ = 0;
};

// The same with one cell for each bucket, which lie in `room`. Those that share one are combined into the states from
// `spare` on.
CellList combine_buckets(CellList cells, AggregateStates& states, StateId spare, CellBuffer& room,
                         InterruptCheck& interrupts);

}  // namespace almanac
