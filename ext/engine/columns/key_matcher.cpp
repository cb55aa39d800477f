#include "engine/columns/key_matcher.h"

#include <optional>
#include <utility>

namespace almanac {
namespace {

// `id_of` takes what gives the cells of one key.
template <class IdOf>
void identify_entries(const Vector& key, std::span<std::uint32_t> ids, KeyMemory& memory, const IdOf& id_of) {
  const std::span<std::uint32_t> known = memory.entry_ids.of(key.dictionary());
  std::ranges::transform(key.codes(), ids.begin(), [&](Code code) {
    if (known[code] == KeyMemory::kUnknown)
      known[code] = id_of([&](std::size_t) { return key.dictionary().entries[code]; });
    return known[code];
  });
}

template <class IdOf>
void identify_counted_texts(const Vector& key, std::span<std::uint32_t> ids, KeyMemory::CountedTexts& texts,
                            const IdOf& id_of) {
  std::string spelling = std::to_string(key.scale()) + " " + std::to_string(key.least_places());
  if (key.kind() == Vector::Kind::kTimes) {
    spelling.resize(key.shape().text_size());
    key.shape().write(0, spelling.data());
  }
  if (texts.spelling != spelling) texts = {std::move(spelling)};
  texts.counts.number_all(ids, [counts = key.numbers()](std::size_t row) { return counts[row]; });
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (ids[row] == texts.ids.size()) texts.ids.push_back(id_of([&](std::size_t) { return key.value(row); }));
    ids[row] = texts.ids[ids[row]];
  }
}

template <class IdOf>
void identify_all(Vectors keys, std::span<std::uint32_t> ids, KeyMemory& memory, const IdOf& id_of) {
  if (keys.size() == 1 && keys[0]->kind() == Vector::Kind::kCodes)
    return identify_entries(*keys[0], ids, memory, id_of);
  if (keys.size() == 1 && keys[0]->own_type() == Type::kText && keys[0]->types() == nullptr)
    return identify_counted_texts(*keys[0], ids, memory.texts, id_of);
  for (std::size_t row = 0; row < ids.size(); ++row)
    ids[row] = id_of([&](std::size_t i) { return keys[i]->values()[row]; });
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

std::uint32_t KeyMatcher::insert_bytes() {
  const auto [number, is_new] = others_.insert(inserting_.key.bytes());
  if (is_new) append_per_row(other_ids_, numbers_.number_other(number));
  return other_ids_[number];
}

std::uint32_t KeyMatcher::find_bytes(const KeyBuilder& key) const {
  const std::optional<std::uint32_t> number = others_.find(key.bytes());
  return number ? other_ids_[*number] : kNoKey;
}

bool KeyMatcher::are_integers(Vectors keys) const {
  return keys.size() == 1 && keys[0]->kind() == Vector::Kind::kIntegers && rules_[0].conversion != Affinity::kText;
}

void KeyMatcher::insert_all(Vectors keys, std::span<std::uint32_t> ids) {
  if (are_integers(keys) && keys[0]->types() == nullptr)
    return numbers_.number_all(ids, [integers = keys[0]->numbers()](std::size_t row) { return integers[row]; });
  // Keys that seldom repeat are not worth a second table.
  constexpr std::size_t kMostRemembered = 1 << 16;
  if (inserting_.texts.ids.size() > kMostRemembered) inserting_.texts = {};
  identify_all(keys, ids, inserting_, [&](const auto& cell) { return this->insert(cell); });
}

void KeyMatcher::find_all(Vectors keys, std::span<std::uint32_t> ids, KeyMemory& memory) const {
  if (!are_integers(keys)) {
    // Keys that match nothing could fill the memory.
    constexpr std::size_t kSpare = 1 << 16;
    if (memory.texts.ids.size() > size() + kSpare) memory.texts = {};
    return identify_all(keys, ids, memory, [&](const auto& cell) { return this->find(cell, memory); });
  }
  numbers_.find_all(ids, [integers = keys[0]->numbers()](std::size_t row) { return integers[row]; });
  const Type* types = keys[0]->types();
  if (types == nullptr) return;
  const std::uint32_t of_null = find([](std::size_t) { return Value{}; }, memory);
  for (std::size_t row = 0; row < ids.size(); ++row) ids[row] = types[row] == Type::kNull ? of_null : ids[row];
}

}  // namespace almanac
