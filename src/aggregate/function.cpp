#include "aggregate/function.h"

#include <vector>

namespace almanac {
namespace {

class VisitedRanges final : public AggregateRanges {
 public:
  VisitedRanges(AggregateStates& states, std::span<const StateId> list)
      : states_(states), list_(list.begin(), list.end()) {}

  void combine(StateId into, StateRun run) override {
    for (; run.from < run.to; ++run.from) states_.combine(into, list_[run.from]);
  }

 private:
  AggregateStates& states_;
  std::vector<StateId> list_;
};

}  // namespace

void serialize_place(const RowPlace& place, Serializer& out) {
  out.integer(place.time.time_since_epoch().count()).integer(place.nanoseconds).integer(place.number);
}

RowPlace deserialize_place(Deserializer& in) {
  return {Instant{Duration{in.integer(INT64_MIN + 1, INT64_MAX)}}, static_cast<std::int32_t>(in.integer(-999, 999)),
          in.integer()};
}

std::unique_ptr<AggregateRanges> AggregateStates::ranges(std::span<const StateId> list) {
  return std::make_unique<VisitedRanges>(*this, list);
}

void AggregateStates::evaluate(std::span<const StateId> list, std::span<const StateRun> runs, std::span<Value> out,
                               Arena& arena, InterruptCheck& interrupts) {
  const std::unique_ptr<AggregateWindow> sliding = window(AggregateWindow::Removal::kOldestFirst);
  StateRun held;
  const auto drop_to = [&](std::uint32_t position) {
    for (; held.from < position; ++held.from) sliding->remove(list[held.from], 0);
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
        sliding->add(list[held.to]);
      }
      value = arena.keep(sliding->value());
    }
    out[i] = run.empty() ? Value{} : value;
  }
  drop_to(held.to);
}

}  // namespace almanac
