#include "vector/value_memo.h"

#include <algorithm>
#include <utility>

namespace almanac {

template <class PlaceOf>
void ValueMemo::look_up_in(std::span<std::uint32_t> known, const PlaceOf& place_of, const Vector& values,
                           SelectionVector rows, std::span<std::uint32_t> results, const WorkOut& work_out) {
  const auto find_all = [&] {
    std::uint32_t greatest = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::uint32_t kept = known[place_of(i)];
      greatest = std::max(greatest, kept);
      results[i] = kept - 1;
    }
    return greatest != kUnknown;
  };
  if (find_all()) return;
  new_places_.clear();
  new_values_.clear();
  new_places_.reserve(rows.size());
  new_values_.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (results[i] != kUnknown - 1 || std::exchange(known[place_of(i)], 0) != kUnknown) continue;
    new_places_.push_back(place_of(i));
    new_values_.push_back(values.value(rows[i]));
  }
  new_results_.resize(new_places_.size());
  work_out(new_values_, new_results_);
  for (std::size_t i = 0; i < new_places_.size(); ++i) known[new_places_[i]] = new_results_[i] + 1;
  find_all();
}

// Only integers can be at the least of all numbers, which is where NULL is put.
void ValueMemo::number_all(const Vector& values, SelectionVector rows) {
  if (std::exchange(meaning_, values.meaning()) != values.meaning()) {
    numbers_ = {};
    by_number_.clear();
  }
  numbered_.resize(rows.size());
  const std::int64_t* numbers = values.numbers().data();
  const Type* types = values.types();
  // A whole decimal may be an integer or a real.
  const std::int64_t spread = values.kind() == Vector::Kind::kDecimals ? 2 : 1;
  if (types == nullptr) {
    numbers_.number_all(numbered_, [=](std::size_t i) { return numbers[rows[i]] * spread; });
  } else {
    numbers_.number_all(numbered_, [=](std::size_t i) {
      const Type type = types[rows[i]];
      return type == Type::kNull ? INT64_MIN : numbers[rows[i]] * spread + (type == Type::kInteger ? spread - 1 : 0);
    });
  }
  by_number_.resize(numbers_.size(), kUnknown);
}

void ValueMemo::look_up(const Vector& values, SelectionVector rows, std::span<std::uint32_t> results,
                        const WorkOut& work_out) {
  constexpr std::size_t kMostScattered = 1 << 17;  // beyond that, looking for a number is as slow as the work
  if (values.kind() == Vector::Kind::kCodes) {
    const auto code_of = [codes = values.codes().data(), rows](std::size_t i) { return codes[rows[i]]; };
    return look_up_in(by_entry_.of(values.dictionary()), code_of, values, rows, results, work_out);
  }
  const bool may_clash = values.kind() == Vector::Kind::kIntegers && values.bounds().least == INT64_MIN;
  if (values.has_numbers() && !may_clash && numbers_.scattered() <= kMostScattered) {
    number_all(values, rows);
    const auto number_of = [numbered = numbered_.data()](std::size_t i) { return numbered[i]; };
    return look_up_in(by_number_, number_of, values, rows, results, work_out);
  }
  new_values_.resize(rows.size());
  std::ranges::transform(rows, new_values_.begin(), [all = values.values()](std::uint32_t row) { return all[row]; });
  work_out(new_values_, results);
}

}  // namespace almanac
