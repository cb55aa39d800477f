#include "vector/value_numbers.h"

#include "values/packing.h"

namespace almanac {
namespace {

bool equals_integer(Value value, std::int64_t& integer) {
  if (value.is_integer()) integer = value.integer();
  return value.is_integer() || (value.is_real() && whole_number(value.real(), integer));
}

}  // namespace

std::uint32_t ValueNumbers::number_of_other(std::uint32_t id) {
  if (id == other_numbers_.size()) other_numbers_.push_back(numbering_.number_other(id));
  return other_numbers_[id];
}

std::uint32_t ValueNumbers::number(Value value) {
  if (std::int64_t integer = 0; equals_integer(value, integer)) return numbering_.number(integer);
  keys_.clear();
  keys_.builder().add(value, collation_);
  return number_of_other(others_.insert(keys_.builder().bytes()).id);
}

Value ValueNumbers::value(std::uint32_t number) const {
  const std::uint64_t key = numbering_.key(number);
  if (!numbering_.is_other(number)) return Value::of_integer(static_cast<std::int64_t>(key));
  const char* packed = others_.key(static_cast<std::uint32_t>(key)).data();
  return packing::unpack(packed);
}

void ValueNumbers::clear() {
  if (size() == 0) return;
  numbering_ = {};
  others_.clear();
  other_numbers_.clear();
  known_ = {};
}

void ValueNumbers::number_all(const Vector& values, SelectionVector rows, std::span<std::uint32_t> numbers) {
  if (values.kind() == Vector::Kind::kIntegers && values.types() == nullptr) {
    const std::int64_t* integers = values.numbers().data();
    return numbering_.number_all(numbers, [=](std::size_t i) { return integers[rows[i]]; });
  }
  known_.look_up(values, rows, numbers, [this](Row fresh, std::span<std::uint32_t> out) { number_values(fresh, out); });
}

// Those that are hashed have a loop of their own, so that their cache misses overlap.
void ValueNumbers::number_values(Row values, std::span<std::uint32_t> numbers) {
  keys_.clear();
  std::int64_t integer = 0;
  for (const Value value : values) {
    if (equals_integer(value, integer)) continue;
    keys_.builder().add(value, collation_);
    keys_.end_key();
  }
  ids_.resize(keys_.size());
  keys_.hash();
  others_.insert_all(keys_, ids_);
  const std::uint32_t* id = ids_.data();
  for (std::size_t i = 0; i < values.size(); ++i)
    numbers[i] = equals_integer(values[i], integer) ? numbering_.number(integer) : number_of_other(*id++);
}

}  // namespace almanac
