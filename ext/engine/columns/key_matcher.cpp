#include "engine/columns/key_matcher.h"

#include <optional>
#include <utility>

namespace almanac {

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
  const auto [number, is_new] = others_.insert(key_.bytes());
  if (is_new) append_per_row(other_ids_, numbers_.number_other(number));
  return other_ids_[number];
}

std::uint32_t KeyMatcher::find_bytes() const {
  const std::optional<std::uint32_t> number = others_.find(key_.bytes());
  return number ? other_ids_[*number] : kNoKey;
}

bool KeyMatcher::are_plain_integers(Vectors keys) const {
  return keys.size() == 1 && keys[0]->kind() == Vector::Kind::kIntegers && keys[0]->types() == nullptr &&
         rules_[0].conversion != Affinity::kText;
}

void KeyMatcher::insert_all(Vectors keys, std::span<std::uint32_t> ids) {
  if (are_plain_integers(keys))
    return numbers_.number_all(ids, [integers = keys[0]->numbers()](std::size_t row) { return integers[row]; });
  for (std::size_t row = 0; row < ids.size(); ++row)
    ids[row] = insert([&](std::size_t i) { return keys[i]->values()[row]; });
}

void KeyMatcher::find_all(Vectors keys, std::span<std::uint32_t> ids) {
  if (are_plain_integers(keys)) {
    numbers_.find_all(ids, [integers = keys[0]->numbers()](std::size_t row) { return integers[row]; });
  } else if (keys.size() == 1 && keys[0]->kind() == Vector::Kind::kCodes) {
    find_entries(*keys[0], ids);
  } else if (keys.size() == 1 && keys[0]->own_type() == Type::kText && keys[0]->types() == nullptr) {
    find_counted_texts(*keys[0], ids);
  } else {
    for (std::size_t row = 0; row < ids.size(); ++row)
      ids[row] = find([&](std::size_t i) { return keys[i]->values()[row]; });
  }
}

void KeyMatcher::find_entries(const Vector& key, std::span<std::uint32_t> ids) {
  const std::span<std::uint32_t> known = entry_ids_.of(key.dictionary());
  std::ranges::transform(key.codes(), ids.begin(), [&](Code code) {
    if (known[code] == kUnknown) known[code] = find([&](std::size_t) { return key.dictionary().entries[code]; });
    return known[code];
  });
}

void KeyMatcher::find_counted_texts(const Vector& key, std::span<std::uint32_t> ids) {
  std::string spelling = std::to_string(key.scale()) + " " + std::to_string(key.least_places());
  if (key.kind() == Vector::Kind::kTimes) {
    spelling.resize(key.shape().text_size());
    key.shape().write(0, spelling.data());
  }
  // Keys that match nothing could fill the memory.
  constexpr std::size_t kSpare = 1 << 16;
  if (texts_.spelling != spelling || texts_.ids.size() > size() + kSpare) texts_ = {std::move(spelling)};
  for (std::size_t row = 0; row < ids.size(); ++row) {
    const std::uint32_t number = texts_.counts.number(static_cast<std::uint64_t>(key.numbers()[row]));
    if (number == texts_.ids.size()) texts_.ids.push_back(find([&](std::size_t) { return key.value(row); }));
    ids[row] = texts_.ids[number];
  }
}

}  // namespace almanac
