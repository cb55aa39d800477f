// Updates states on another thread, in input order, while the calling one finds the cells of the next rows. For states
// that are so many that both spend their time waiting for memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "aggregate/state_array.h"
#include "engine/runtime/memory_budget.h"
#include "engine/runtime/workers.h"

namespace almanac {

class UpdateQueue {
 public:
  // The other thread gets about `block_rows` at a time.
  UpdateQueue(std::size_t block_rows, InterruptCheck& interrupts) : block_rows_(block_rows), interrupts_(interrupts) {}

  // Does it need nothing of a batch but numbers, or which values are NULL?
  static bool takes(const AggregateFunction& function);
  // As states.grow(count) and states.update(). Until finish(), nothing else may touch them.
  void add(AggregateStates& states, StateId count, RowsInStates rows, const Vector& values);
  void finish();

 private:
  struct QueuedUpdate {
    AggregateStates* states = nullptr;
    StateId count = 0;
    std::vector<StateId> targets;
    Vector values;
  };
  struct UpdateBlock {
    std::deque<QueuedUpdate> updates;
    std::size_t used = 0;  // of those
    std::size_t rows = 0;
  };

  void hand_over();
  void apply();

  std::size_t block_rows_;
  InterruptCheck& interrupts_;
  MemoryBudget* budget_ = MemoryBudget::counted();
  UpdateBlock filling_;
  UpdateBlock handed_;
  std::vector<std::uint32_t> all_rows_;
  Workers::Task task_{[this] { apply(); }};
  Workers workers_{2};  // last, so that its thread ends before what it works on
};

}  // namespace almanac
