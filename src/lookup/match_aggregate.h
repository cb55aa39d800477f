// One lookup's aggregate over the rows that match a probe. It keeps what it works out for a key with many matches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "aggregate/function.h"
#include "intervals/interval_index.h"

namespace almanac {

class MatchAggregate {
 public:
  using Entries = std::span<const IntervalEntry>;

  // `values` is by row, with NULL for one that does not count; where it is empty, a row's value is its number.
  // Precondition: the function takes neither keys nor places, and gives a number.
  MatchAggregate(const AggregateFunction& function, const AggregateSettings& settings, std::vector<Value> values,
                 InterruptCheck& interrupts);

  // The matches of one probe are added, and then finish() gives their aggregate and starts afresh.
  void add_rows(std::span<const std::uint32_t> rows);
  // `entries` are all of one key. O(log n).
  void add_run(Entries entries, StateRun run);
  Value finish();

  // The aggregate of those of one key's entries that hold `point`, or nothing if it overflows. O(log n).
  // Precondition: one does hold it.
  std::optional<Value> at_point(Entries entries, Instant point);

 private:
  static constexpr StateId kMatches = 0;
  static constexpr StateId kOneRow = 1;

  struct SweptValue {
    Instant start;
    std::optional<Value> value;
  };
  struct KeptAggregates {
    StateId total = kNoState;
    std::vector<StateId> leaves;  // by entry
    std::unique_ptr<AggregateRanges> ranges;
    std::vector<SweptValue> stretches;
  };

  void update(StateId state, std::uint32_t row);
  StateId new_state();
  std::vector<SweptValue> sweep(Entries entries);

  Value value_of(std::uint32_t row) const { return values_.empty() ? Value::of_integer(row) : values_[row]; }

  std::vector<Value> values_;
  InterruptCheck& interrupts_;
  std::unique_ptr<AggregateStates> states_;
  StateId next_state_ = kOneRow + 1;
  std::unordered_map<std::uint32_t, KeptAggregates> keys_;
  std::vector<Value> gathered_;
};

}  // namespace almanac
