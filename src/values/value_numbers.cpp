#include "values/value_numbers.h"

#include <cassert>

namespace almanac {

std::uint32_t ValueNumbers::number(Value value) {
  assert(!value.is_blank());
  std::int64_t whole = value.is_integer() ? value.integer() : 0;
  if (value.is_integer() || (value.is_real() && whole_number(value.real(), whole))) return 2 * integers_.number(whole);
  keys_.clear();
  keys_.builder().add(value, collation_);
  return 2 * others_.insert(keys_.builder().bytes()).id + 1;
}

Value ValueNumbers::value(std::uint32_t number) const {
  if (number % 2 == 0) return Value::of_integer(static_cast<std::int64_t>(integers_.key(number / 2)));
  const char* packed = others_.key(number / 2).data();
  return packing::unpack(packed);
}

void ValueNumbers::clear() {
  if (integers_.size() > 0) integers_ = {};
  others_.clear();
}

void ValueNumbers::replace(std::span<Value> values) {
  keys_.clear();
  places_.clear();
  for (Value& value : values) {
    if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole)) value = Value::of_integer(whole);
    if (value.is_integer()) {
      value = Value::of_integer(2 * std::int64_t{integers_.number(value.integer())});
    } else if (is_blank(value)) {
      value = {};
    } else {
      keys_.builder().add(value, collation_);
      keys_.end_key();
      places_.push_back(&value);
    }
  }
  ids_.resize(places_.size());
  keys_.hash();
  others_.insert_all(keys_, ids_);
  for (std::size_t i = 0; i < ids_.size(); ++i) *places_[i] = Value::of_integer(2 * std::int64_t{ids_[i]} + 1);
}

}  // namespace almanac
