// The part of AggregateStates that is the same for every function: where states lie, and the loops over rows.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "aggregate/decimal.h"
#include "aggregate/function.h"
#include "aggregate/scaled_decimal.h"
#include "values/error.h"
#include "vector/runs.h"
#include "vector/vector.h"

namespace almanac {

// Some rows of a batch, and their states.
struct RowsInStates {
  SelectionVector rows;
  std::span<const StateId> states;
};

class RowPicker {
 public:
  // Without a branch, since the processor cannot foresee which rows are left out. They last until the next call.
  template <class Keeps>
  RowsInStates pick(RowsInStates all, const Keeps& keeps) {
    rows_.resize(all.rows.size());
    states_.resize(all.rows.size());
    std::size_t count = 0;
    for (std::size_t i = 0; i < all.rows.size(); ++i) {
      rows_[count] = all.rows[i];
      states_[count] = all.states[i];
      count += keeps(all.rows[i]) ? 1 : 0;
    }
    return {std::span(rows_).first(count), std::span(states_).first(count)};
  }
  RowsInStates without_nulls(RowsInStates all, const Vector& values);

 private:
  std::vector<std::uint32_t> rows_;
  std::vector<StateId> states_;
};

// `Derived` has add_row(State&, const AggregateInput&, row).
template <class Derived, class State>
class StateArray : public AggregateStates {
 public:
  // True in a `Derived` whose add_row() is State::add() of each value that is not NULL. A `State` that has
  // add_any() does not look at the value. Any other that has add(Value) gets the values of a batch with no keys so.
  static constexpr bool kSkipsNulls = false;

  explicit StateArray(AggregateSettings settings) : settings_(std::move(settings)) {}

  // In pages, so that growing moves nothing. Those lie in ever larger slabs, which can have the system's huge pages.
  void grow(StateId count) final {
    constexpr std::size_t kMostPagesInSlab = (8 << 20) / sizeof(StatePage);
    while (pages_.size() * kPageSize < count) {
      if (slabs_.empty() || slabs_.back().size() == slabs_.back().capacity())
        slabs_.emplace_back().reserve(std::min(pages_.size() / 2 + 1, kMostPagesInSlab));
      pages_.push_back(&slabs_.back().emplace_back());
    }
  }
  void reset(StateId state) final { at(state) = State{}; }
  void reset_all(StateId count) override {
    for (StateId state = 0; state < count; ++state) reset(state);
  }

  void update(SelectionVector rows, std::span<const StateId> states, const AggregateBatch& batch) override {
    if constexpr (Derived::kSkipsNulls) {
      add_values(picker_.without_nulls({rows, states}, batch.values), batch.values);
    } else {
      if constexpr (requires(State state) { state.add(Value{}); }) {
        if (batch.keys.empty()) return add_values(picker_.without_nulls({rows, states}, batch.values), batch.values);
      }
      const AggregateInput input{batch.values.values(), batch.keys, batch.places};
      for_each({rows, states},
               [&](State& state, std::uint32_t row) { static_cast<Derived*>(this)->add_row(state, input, row); });
    }
  }
  void update(StateId state, const AggregateInput& input, std::size_t begin, std::size_t end) final {
    State& target = at(state);
    for (std::size_t row = begin; row < end; ++row) static_cast<Derived*>(this)->add_row(target, input, row);
  }

  void prefetch_all(std::span<const StateId> states) final {
    for (const StateId state : states) prefetch(state);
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

  // States that are too many for the processor's cache are fetched ahead.
  template <class Add>
  void for_each(RowsInStates all, const Add& add) {
    constexpr std::size_t kCachedBytes = 256 << 10;
    const auto [rows, states] = all;
    if constexpr (std::is_trivially_copyable_v<State>) {
      if (come_in_runs(states)) return for_each_run(all, add);
    }
    StatePage* const* pages = pages_.data();
    std::size_t i = 0;
    if (pages_.size() * sizeof(State) * kPageSize > kCachedBytes) {
      for (; i + kRowsAhead < rows.size(); ++i) {
        prefetch(states[i + kRowsAhead]);
        add(at(states[i]), rows[i]);
      }
    }
    for (; i < rows.size(); ++i) add((*pages[states[i] / kPageSize])[states[i] % kPageSize], rows[i]);
  }

  // Both ends, since a state may lie across two cache lines.
  [[gnu::always_inline]] void prefetch(StateId state) {
    const char* bytes = reinterpret_cast<const char*>(&at(state));
    __builtin_prefetch(bytes);
    __builtin_prefetch(bytes + sizeof(State) - 1);
  }

  AggregateSettings settings_;
  RowPicker picker_;

 private:
  static constexpr std::size_t kPageSize = 16;
  using StatePage = std::array<State, kPageSize>;

  // The state stays in registers, where each row would otherwise wait for the last one's store.
  template <class Add>
  void for_each_run(RowsInStates all, const Add& add) {
    for (std::size_t i = 0; i < all.rows.size();) {
      const StateId id = all.states[i];
      State state = at(id);
      for (; i < all.rows.size() && all.states[i] == id; ++i) add(state, all.rows[i]);
      at(id) = state;
    }
  }

  // Each kind has a loop of its own, in which the type of a value is known.
  void add_values(RowsInStates all, const Vector& values) {
    if constexpr (requires(State state) { state.add_any(); }) {
      for_each(all, [](State& state, std::uint32_t /*row*/) { state.add_any(); });
    } else if (values.kind() == Vector::Kind::kIntegers) {
      for_each(all, [numbers = values.numbers()](State& state, std::uint32_t row) {
        state.add(Value::of_integer(numbers[row]));
      });
    } else if (values.kind() == Vector::Kind::kDecimals) {
      for_each(all, [numbers = values.numbers(), types = values.types(), scale = values.scale(),
                     unit = kMillion / kPowersOfTen[values.scale()]](State& state, std::uint32_t row) {
        state.add(ScaledDecimal{numbers[row], unit, scale, types != nullptr ? types[row] : Type::kReal});
      });
    } else if (values.kind() == Vector::Kind::kReals) {
      for_each(all,
               [reals = values.reals()](State& state, std::uint32_t row) { state.add(Value::of_real(reals[row])); });
    } else {
      for_each(all, [cells = values.values()](State& state, std::uint32_t row) { state.add(cells[row]); });
    }
  }

  std::vector<std::vector<StatePage>> slabs_;
  std::vector<StatePage*> pages_;
};

template <class States>
std::unique_ptr<AggregateStates> make_states(const AggregateSettings& settings) {
  return std::make_unique<States>(settings);
}

}  // namespace almanac
