#include "aggregate/sliding_runs.h"

namespace almanac {

StateRun slide_over_runs(AggregateWindow& window, std::span<const StateId> list, std::span<const StateRun> runs,
                         std::span<Value> out, Arena& arena, InterruptCheck& interrupts) {
  StateRun held;
  const auto drop_to = [&](std::uint32_t position) {
    for (; held.from < position; ++held.from) window.remove(list[held.from], 0);
  };
  Value value;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const StateRun run = runs[i];
    if (!run.empty() && run != held) {
      if (run.from >= held.to || run.from < held.from || run.to < held.to) {
        drop_to(held.to);
        held = {run.from, run.from};
      }
      drop_to(run.from);
      for (; held.to < run.to; ++held.to) {
        interrupts.poll();
        window.add(list[held.to]);
      }
      value = arena.keep(window.value());
    }
    out[i] = run.empty() ? Value{} : value;
  }
  return held;
}

}  // namespace almanac
