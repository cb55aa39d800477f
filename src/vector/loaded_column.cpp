#include "vector/loaded_column.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "vector/narrowing.h"

namespace almanac {

void LoadedColumn::append(const Vector& values) {
  if (!dictionary_ && values.kind() == Vector::Kind::kIntegers && values.types() == nullptr) {
    integers_.insert(integers_.end(), values.numbers().begin(), values.numbers().end());
  } else if (!dictionary_ && values.own_type() != Type::kText &&
             std::ranges::all_of(values.values(), &Value::is_integer)) {
    for (const Value value : values.values()) integers_.push_back(value.integer());
  } else if (values.kind() == Vector::Kind::kCodes) {
    start_dictionary();
    const std::span<Code> own = appended_entries_.of(values.dictionary());
    codes_.resize(codes_.size() + values.size());
    std::ranges::transform(values.codes(), std::span(codes_).last(values.size()).begin(), [&](Code code) {
      if (own[code] == kNoCode) own[code] = code_of(values.dictionary().entries[code]);
      return own[code];
    });
  } else {
    start_dictionary();
    for (const Value value : values.values()) codes_.push_back(code_of(value));
  }
}

void LoadedColumn::start_dictionary() {
  if (dictionary_) return;
  dictionary_ = std::make_shared<Dictionary>();
  dictionary_->add({});
  for (const std::int64_t integer : std::exchange(integers_, {})) codes_.push_back(code_of(Value::of_integer(integer)));
}

Code LoadedColumn::code_of(Value value) {
  constexpr std::uint32_t kEntriesOnTrust = 1 << 16;
  if (value.is_null()) return kNullCode;
  if (!looks_for_repeats_) return dictionary_->add(value);
  // To a key, 1.0 is 1.
  key_.clear();
  if (value.is_real()) key_.add({});
  key_.add(value.is_real() ? Value::of_integer(std::bit_cast<std::int64_t>(value.real())) : value);
  const auto [id, is_new] = known_.insert(key_.bytes());
  if (!is_new) return id + 1;
  if (id > kEntriesOnTrust && id > codes_.size() / 4 * 3) {
    looks_for_repeats_ = false;
    known_ = {};
  }
  return dictionary_->add(value);
}

void LoadedColumn::finish() {
  known_ = {};
  if (!integers_.empty()) {
    const auto [least, greatest] = std::ranges::minmax(integers_);
    bounds_ = {least, greatest};
    return;
  }
  start_dictionary();
  if (!narrow_numbers(dictionary_->entries(), numbers_)) numbers_.borrow(Row{});
  if (numbers_.size() > 0) narrow_numbers(dictionary_->entries().subspan(1), numbers_without_null_);
}

void LoadedColumn::gather_codes(SelectionVector rows, std::span<Code> out) const {
  std::ranges::transform(rows, out.begin(), [codes = codes_.data()](std::uint32_t row) {
    return row == kAbsent ? kNullCode : codes[row];
  });
}

void LoadedColumn::gather_integers(SelectionVector rows, Vector& out) const {
  std::ranges::transform(rows, out.make_integers(rows.size()).begin(),
                         [&](std::uint32_t row) { return integers_[row == kAbsent ? 0 : row]; });
  out.set_bounds(bounds_);
  if (std::ranges::count(rows, kAbsent) == 0) return;
  std::ranges::transform(rows, out.make_types().begin(),
                         [](std::uint32_t row) { return row == kAbsent ? Type::kNull : Type::kInteger; });
}

void LoadedColumn::gather(SelectionVector rows, Vector& out) const {
  if (!dictionary_) return gather_integers(rows, out);
  if (numbers_.size() == 0) return gather_codes(rows, out.make_codes(rows.size(), {dictionary_}));
  std::vector<Code> chosen(rows.size());
  gather_codes(rows, chosen);
  // A vector that has no NULL is quicker to use.
  if (std::ranges::count(chosen, kNullCode) > 0) return out.gather(numbers_, chosen);
  for (Code& code : chosen) --code;
  out.gather(numbers_without_null_, chosen);
}

}  // namespace almanac
