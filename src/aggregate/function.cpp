#include "aggregate/function.h"

#include <vector>

#include "aggregate/sliding_runs.h"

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
  for (StateRun left = slide_over_runs(*sliding, list, runs, out, arena, interrupts); !left.empty(); ++left.from)
    sliding->remove(list[left.from], 0);
}

}  // namespace almanac
