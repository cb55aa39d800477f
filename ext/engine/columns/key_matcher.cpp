#include "engine/columns/key_matcher.h"

#include <optional>
#include <utility>

namespace almanac {
namespace {

// `identify` takes cell(key, i) and the ids to write.
template <class Identify>
void identify_all(Vectors keys, std::span<std::uint32_t> ids, KeyMemory& memory, const Identify& identify) {
  if (keys.size() != 1) return identify([&](std::size_t row, std::size_t i) { return keys[i]->values()[row]; }, ids);
  select_all(ids.size(), memory.all_rows);
  memory.known.look_up(*keys[0], memory.all_rows, ids, [&](Row values, std::span<std::uint32_t> found) {
    identify([values](std::size_t key, std::size_t /*i*/) { return values[key]; }, found);
  });
}

}  // namespace

MatchRule::MatchRule(const Column& left, const Column& right)
    : collation(left.collation),
      shares_filters(left.affinity() == right.affinity() && left.collation == right.collation &&
                     left.foreign_collation == right.foreign_collation) {
  const auto either = [&](Affinity affinity) { return left.affinity() == affinity || right.affinity() == affinity; };
  if (either(Affinity::kNumeric)) {
    conversion = Affinity::kNumeric;
  } else if (either(Affinity::kText) && (left.expression || right.expression)) {
    conversion = Affinity::kText;
  }
}

Value SqlCast::operator()(Value value) {
  if (!statement_) statement_ = db_.prepare("SELECT CAST(?1 AS " + type_ + ")");
  statement_.with({value}).step();
  result_.assign(statement_.column(0));
  statement_.reset();
  return result_.get();
}

std::uint32_t KeyMatcher::id_of_other(std::uint32_t number) {
  if (number == other_ids_.size()) append_per_row(other_ids_, numbers_.number_other(number));
  return other_ids_[number];
}

template <class Cell>
void KeyMatcher::list_keys(const Cell& cell, std::span<std::uint32_t> forms, KeyMemory& memory) const {
  memory.listed.clear();
  memory.integers.resize(forms.size());
  for (std::size_t key = 0; key < forms.size(); ++key) {
    const KeyForm form =
        build([&](std::size_t i) { return cell(key, i); }, memory.integers[key], memory.listed.builder());
    form == KeyForm::kBytes ? memory.listed.end_key() : memory.listed.drop_key();
    forms[key] = static_cast<std::uint32_t>(form);
  }
  memory.listed.hash();
  memory.numbers.resize(memory.listed.size());
}

template <class Cell>
void KeyMatcher::insert_each(const Cell& cell, std::span<std::uint32_t> ids) {
  list_keys(cell, ids, inserting_);
  others_.insert_all(inserting_.listed, inserting_.numbers);
  const std::uint32_t* other = inserting_.numbers.data();
  for (std::size_t key = 0; key < ids.size(); ++key) {
    const auto form = static_cast<KeyForm>(std::exchange(ids[key], kNoKey));
    if (form == KeyForm::kInteger) ids[key] = numbers_.number(static_cast<std::uint64_t>(inserting_.integers[key]));
    if (form == KeyForm::kBytes) ids[key] = id_of_other(*other++);
  }
}

template <class Cell>
void KeyMatcher::find_each(const Cell& cell, std::span<std::uint32_t> ids, KeyMemory& memory) const {
  list_keys(cell, ids, memory);
  others_.find_all(memory.listed, memory.numbers);
  for (std::uint32_t& other : memory.numbers) other = other == KeyTable::kAbsent ? kNoKey : other_ids_[other];
  const std::uint32_t* other = memory.numbers.data();
  for (std::size_t key = 0; key < ids.size(); ++key) {
    const auto form = static_cast<KeyForm>(std::exchange(ids[key], kNoKey));
    if (form == KeyForm::kInteger) ids[key] = numbers_.find(static_cast<std::uint64_t>(memory.integers[key]));
    if (form == KeyForm::kBytes) ids[key] = *other++;
  }
}

bool KeyMatcher::are_integers(Vectors keys) const {
  return keys.size() == 1 && keys[0]->kind() == Vector::Kind::kIntegers && rules_[0].conversion != Affinity::kText;
}

void KeyMatcher::insert_all(Vectors keys, std::span<std::uint32_t> ids) {
  if (are_integers(keys) && keys[0]->types() == nullptr)
    return numbers_.number_all(ids, [integers = keys[0]->numbers()](std::size_t row) { return integers[row]; });
  // Keys that seldom repeat are not worth a second table.
  constexpr std::size_t kMostRemembered = 1 << 16;
  if (inserting_.known.size() > kMostRemembered) inserting_.known = {};
  identify_all(keys, ids, inserting_,
               [&](const auto& cell, std::span<std::uint32_t> out) { this->insert_each(cell, out); });
}

void KeyMatcher::find_all(Vectors keys, std::span<std::uint32_t> ids, KeyMemory& memory) const {
  if (!are_integers(keys)) {
    // Keys that match nothing could fill the memory.
    constexpr std::size_t kSpare = 1 << 16;
    if (memory.known.size() > size() + kSpare) memory.known = {};
    return identify_all(keys, ids, memory,
                        [&](const auto& cell, std::span<std::uint32_t> out) { this->find_each(cell, out, memory); });
  }
  numbers_.find_all(ids, [integers = keys[0]->numbers()](std::size_t row) { return integers[row]; });
  const Type* types = keys[0]->types();
  if (types == nullptr) return;
  std::uint32_t of_null = kNoKey;
  find_each([](std::size_t /*key*/, std::size_t /*i*/) { return Value{}; }, {&of_null, 1}, memory);
  for (std::size_t row = 0; row < ids.size(); ++row) ids[row] = types[row] == Type::kNull ? of_null : ids[row];
}

}  // namespace almanac
