// Makes an aggregate function of a state that is cheap to copy and to merge. `State` is empty when default constructed,
// and has
//
//   void add(Value number)   or   void add(const AggregateInput&, std::size_t row)
//   void merge(const State&)
//   void serialize(Serializer&) const   and   static State deserialize(Deserializer&)
//   static bool is_order_free(SelectionVector, const Vector&), if ever it is
//
// and a function that gives the result: see small_states() at the end.
#pragma once

#include <cassert>
#include <optional>
#include <utility>

#include "aggregate/segment_tree.h"
#include "aggregate/sliding.h"
#include "aggregate/state_array.h"

namespace almanac {

template <class State>
class SmallStates final : public StateArray<SmallStates<State>, State> {
 public:
  using Finalize = Value (*)(const State&);
  using StateArray<SmallStates, State>::at;
  static constexpr bool kSkipsNulls = !requires(State state, AggregateInput input) {
    state.add(input, std::size_t{0});
  };

  SmallStates(const AggregateSettings& settings, Finalize result_of)
      : StateArray<SmallStates, State>(settings), finalize_(result_of) {}

  static void add_row(State& state, const AggregateInput& input, std::size_t row) {
    if constexpr (kSkipsNulls) {
      if (!input.values[row].is_null()) state.add(input.values[row]);
    } else {
      state.add(input, row);
    }
  }

  void combine(StateId into, StateId from) override {
    assert(into != from);
    at(into).merge(at(from));
  }
  Value finalize(StateId state) override { return result(at(state)); }
  void serialize(StateId state, Serializer& out) override { at(state).serialize(out); }
  void deserialize(StateId into, Deserializer& in) override { at(into).merge(State::deserialize(in)); }

  bool is_order_free([[maybe_unused]] SelectionVector rows, [[maybe_unused]] const Vector& values) const override {
    if constexpr (requires { State::is_order_free(rows, values); }) {
      return State::is_order_free(rows, values);
    } else {
      return false;
    }
  }
  void absorb(AggregateStates& other, std::span<const StateId> into) override {
    for (StateId state = 0; state < into.size(); ++state)
      at(into[state]).merge(static_cast<SmallStates&>(other).at(state));
  }

  std::optional<RowPlace> time_of([[maybe_unused]] StateId state) override {
    if constexpr (requires { at(state).time(); }) {
      return at(state).time();
    } else {
      return std::nullopt;
    }
  }

  std::unique_ptr<AggregateWindow> window(AggregateWindow::Removal removal) override {
    return std::make_unique<MergingWindow>(*this, removal);
  }
  std::unique_ptr<AggregateRanges> ranges(std::span<const StateId> list) override {
    return std::make_unique<TreeRanges>(*this, list);
  }

  // Runs that are short, or that grow from one start, cost less merged directly than queued.
  void evaluate(std::span<const StateId> list, std::span<const StateRun> runs, std::span<Value> out, Arena& arena,
                InterruptCheck& interrupts) override {
    constexpr std::size_t kShortRun = 4;
    if (list.data() != std::exchange(fetched_, list.data())) this->prefetch_all(list);
    const bool queued = direct_merges(runs) > kShortRun * runs.size() + list.size();
    State total;
    StateRun held;
    queue_.clear();
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const StateRun run = runs[i];
      out[i] = {};
      if (run.empty()) continue;
      if (queued ? run.from < held.from || run.from >= held.to || run.to < held.to : !extends(run, held)) {
        total = {};
        if (queued) queue_.clear();
        held = {run.from, run.from};
      }
      for (; held.from < run.from; ++held.from) queue_.pop();
      for (; held.to < run.to; ++held.to) queued ? queue_.push(at(list[held.to])) : total.merge(at(list[held.to]));
      if (queued) total = queue_.total();
      out[i] = arena.keep(result(total));
    }
    interrupts.poll();
  }

 private:
  class MergingWindow final : public AggregateWindow {
   public:
    MergingWindow(SmallStates& states, Removal removal) : states_(states), queued_(removal == Removal::kOldestFirst) {}

    std::uint32_t add(StateId state) override {
      if (!queued_) return set_.add(states_.at(state));
      queue_.push(states_.at(state));
      return 0;
    }
    void remove(StateId /*state*/, std::uint32_t ticket) override { queued_ ? queue_.pop() : set_.remove(ticket); }
    Value value(StateId also) override {
      total_ = queued_ ? queue_.total() : set_.total();
      if (also != kNoState) total_.merge(states_.at(also));
      return states_.result(total_);
    }

   private:
    SmallStates& states_;
    bool queued_;
    Sliding<State> queue_;
    SummarySet<State> set_;
    State total_;
  };

  class TreeRanges final : public AggregateRanges {
   public:
    TreeRanges(SmallStates& states, std::span<const StateId> list)
        : states_(states), tree_(list.size(), [&](std::size_t i) { return states.at(list[i]); }) {}
    void combine(StateId into, StateRun run) override { states_.at(into).merge(tree_.range(run.from, run.to)); }

   private:
    SmallStates& states_;
    SegmentTree<State> tree_;
  };

  static bool extends(StateRun run, StateRun before) { return run.from == before.from && run.to >= before.to; }

  static std::size_t direct_merges(std::span<const StateRun> runs) {
    std::size_t merges = 0;
    StateRun before;
    for (const StateRun run : runs) {
      if (run.empty()) continue;
      merges += run.to - (extends(run, before) ? before.to : run.from);
      before = run;
    }
    return merges;
  }

  Value result(const State& state) const {
    return this->labelled([&] { return finalize_(state); });
  }

  Finalize finalize_;
  Sliding<State> queue_;
  const StateId* fetched_ = nullptr;  // the list last evaluated, whose states are likely still in the cache
};

// For AggregateFunction::make, as in small_states<Sum, &Sum::mean>.
template <class State, Value (State::*kResult)() const>
std::unique_ptr<AggregateStates> small_states(const AggregateSettings& settings) {
  return std::make_unique<SmallStates<State>>(settings, [](const State& state) { return (state.*kResult)(); });
}

}  // namespace almanac
