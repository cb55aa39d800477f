#include "engine/aggregation/key_aggregate.h"

#include <utility>

#include "vector/batch.h"

namespace almanac {

KeyAggregate::KeyAggregate(const AggregateCall& call, const RowFormulas& row)
    : call_(call), order_(order_of_key(call, row.numbers, row.times)), states_(call.function->make(call.settings)) {}

void KeyAggregate::start(std::uint32_t periods) {
  flush();
  states_->reset_all(std::exchange(periods_, periods));
  states_->grow(periods);
}

void KeyAggregate::add(std::uint32_t period, Value value, Value compared) {
  if (value.is_null()) return;
  if (call_.key) {
    const Value place = sort_value(compared, order_);
    if (place.is_null()) return;
    sort_key_.clear();
    sort_key_.add(place, call_.key_collation);
    sort_keys_.push_back(bytes_.keep(Value::of_blob(sort_key_.bytes())));
  }
  if (call_.function->ordered) places_.push_back({.number = added_++});
  targets_.push_back(period);
  values_.push_back(bytes_.keep(value));
  if (values_.size() == Batch::kRows) flush();
}

Value KeyAggregate::result(std::uint32_t period) {
  flush();
  return states_->finalize(period);
}

void KeyAggregate::flush() {
  if (values_.empty()) return;
  select_all(values_.size(), rows_);
  vector_.borrow(values_);
  states_->update(rows_, targets_, {vector_, sort_keys_, places_});
  targets_.clear();
  values_.clear();
  sort_keys_.clear();
  places_.clear();
  bytes_.clear();
}

}  // namespace almanac
