#include "values/value_numbers.h"

namespace almanac::timeseries {

void ValueNumbers::replace(std::span<Value> values) {
  keys_.clear();
  key_ends_.clear();
  places_.clear();
  for (Value& value : values) {
    if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole)) value = Value::of_integer(whole);
    if (value.is_integer()) {
      value = Value::of_integer(2 * std::int64_t{integers_.number(value.integer())});
    } else if (value.is_blank()) {
      value = {};
    } else {
      keys_.add(value, collation_);
      key_ends_.push_back(keys_.bytes().size());
      places_.push_back(&value);
    }
  }
  ids_.resize(places_.size());
  others_.insert_all(keys_.bytes(), key_ends_, ids_);
  for (std::size_t i = 0; i < ids_.size(); ++i) *places_[i] = Value::of_integer(2 * std::int64_t{ids_[i]} + 1);
}

}  // namespace almanac::timeseries
