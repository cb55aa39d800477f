// The aggregate of a PER, which takes a value for each key and period.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "aggregate/sort_key.h"
#include "engine/formulas/row_formulas.h"
#include "measures/aggregate_call.h"
#include "values/sort_order.h"
#include "vector/vector.h"

namespace almanac {

class KeyAggregate {
 public:
  // min and max read text as `row` does.
  KeyAggregate(const AggregateCall& call, const RowFormulas& row);

  // Forgets all values.
  void start(std::uint32_t periods);
  // `period` is below the count given to start(). first and last go by the order of the calls.
  void add(std::uint32_t period, Value value, Value compared);
  // Its bytes last until start().
  Value result(std::uint32_t period);

 private:
  void flush();

  const AggregateCall& call_;
  SortTerm order_;
  std::unique_ptr<AggregateStates> states_;
  std::uint32_t periods_ = 0;
  std::int64_t added_ = 0;

  // The values that wait to go into the states.
  std::vector<StateId> targets_;
  std::vector<Value> values_;
  std::vector<Value> sort_keys_;
  std::vector<RowPlace> places_;
  Arena bytes_;
  SortKey sort_key_;
  std::vector<std::uint32_t> rows_;
  Vector vector_;
};

}  // namespace almanac
