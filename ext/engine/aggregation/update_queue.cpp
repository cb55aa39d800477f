#include "engine/aggregation/update_queue.h"

#include <utility>

namespace almanac {

bool UpdateQueue::takes(const AggregateFunction& function) {
  using enum AggregateFunction::Key;
  return !function.ordered && function.argument != AggregateFunction::Argument::kComparedValue &&
         (function.key == kNone || function.key == kConstant);
}

void UpdateQueue::add(AggregateStates& states, StateId count, RowsInStates rows, const Vector& values) {
  if (filling_.used == filling_.updates.size()) filling_.updates.emplace_back();
  QueuedUpdate& update = filling_.updates[filling_.used++];
  update.states = &states;
  update.count = count;
  update.targets.assign(rows.states.begin(), rows.states.end());
  update.values.gather(values, rows.rows);
  filling_.rows += values.size();
  if (filling_.rows >= block_rows_) hand_over();
}

void UpdateQueue::hand_over() {
  if (handed_.used > 0) workers_.finish(task_, interrupts_);
  std::swap(filling_, handed_);
  filling_.used = filling_.rows = 0;
  if (handed_.used == 0) return;
  workers_.submit(task_);
  workers_.wake();
}

void UpdateQueue::finish() {
  hand_over();
  hand_over();
}

void UpdateQueue::apply() {
  const MemoryBudget::Counting counting(budget_, MemoryBudget::Counting::ForTask());
  for (std::size_t i = 0; i < handed_.used; ++i) {
    const QueuedUpdate& update = handed_.updates[i];
    select_all(update.targets.size(), all_rows_);
    update.states->grow(update.count);
    update.states->update(all_rows_, update.targets, {update.values});
  }
}

}  // namespace almanac
