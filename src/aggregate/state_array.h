// The part of AggregateStates that is the same for every function: where states lie, and the loops over rows.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "aggregate/function.h"
#include "values/error.h"

namespace almanac {

// `Derived` has add_row(State&, const AggregateInput&, row).
template <class Derived, class State>
class StateArray : public AggregateStates {
 public:
  // True in a `Derived` whose add_row() does nothing for a NULL value.
  static constexpr bool kSkipsNulls = false;

  explicit StateArray(AggregateSettings settings) : settings_(std::move(settings)) {}

  // In pages, so that growing never needs twice the memory.
  void grow(StateId count) final {
    while (pages_.size() * kPageSize < count) pages_.push_back(std::make_unique<std::array<State, kPageSize>>());
  }
  void reset(StateId state) final { at(state) = State{}; }
  void reset_all(StateId count) override {
    for (StateId state = 0; state < count; ++state) reset(state);
  }

  void update(std::span<const StateId> states, const AggregateInput& input) override {
    const std::span<const std::uint32_t> rows = counted_rows(states, input, Derived::kSkipsNulls);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      prefetch(states[rows[std::min(i + kRowsAhead, rows.size() - 1)]]);
      static_cast<Derived*>(this)->add_row(at(states[rows[i]]), input, rows[i]);
    }
  }
  void update(StateId state, const AggregateInput& input, std::size_t begin, std::size_t end) final {
    State& target = at(state);
    for (std::size_t row = begin; row < end; ++row) static_cast<Derived*>(this)->add_row(target, input, row);
  }

  State& at(StateId state) { return (*pages_[state / kPageSize])[state % kPageSize]; }

  // What finalize() gives; its error names the column.
  template <class Finalize>
  Value labelled(const Finalize& finalize) const {
    try {
      return finalize();
    } catch (const Error& error) {
      throw Error(settings_.label.empty() ? error.what() : settings_.label + ": " + error.what());
    }
  }

 protected:
  static constexpr std::size_t kRowsAhead = 24;

  // Picked without a branch, since the processor cannot foresee which rows a filter or a window leaves out.
  std::span<const std::uint32_t> counted_rows(std::span<const StateId> states, const AggregateInput& input,
                                              bool skips_nulls) {
    counted_.resize(states.size());
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < states.size(); ++row) {
      counted_[count] = row;
      count += static_cast<std::size_t>(states[row] != kNoState) &
               static_cast<std::size_t>(!skips_nulls || !input.values[row].is_null());
    }
    return std::span(counted_).first(count);
  }

  // Both ends, since a state may lie across two cache lines.
  [[gnu::always_inline]] void prefetch(StateId state) {
    const char* bytes = reinterpret_cast<const char*>(&at(state));
    __builtin_prefetch(bytes);
    __builtin_prefetch(bytes + sizeof(State) - 1);
  }

  AggregateSettings settings_;

 private:
  static constexpr std::size_t kPageSize = 16;
  std::vector<std::unique_ptr<std::array<State, kPageSize>>> pages_;
  std::vector<std::uint32_t> counted_;
};

template <class States>
std::unique_ptr<AggregateStates> make_states(const AggregateSettings& settings) {
  return std::make_unique<States>(settings);
}

}  // namespace almanac
