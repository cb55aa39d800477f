#include "measures/entry_results.h"

#include <algorithm>

#include "vector/narrowing.h"

namespace almanac {
namespace {

// NULL, 0 and 1 are there from the start, so that a condition's results take no room.
constexpr Code kNullResult = 0;
constexpr Code kFalseResult = 1;

}  // namespace

void EntryResults::start_over() {
  *this = {};
  results_ = std::make_shared<Dictionary>(std::vector{Value{}, Value::of_integer(0), Value::of_integer(1)});
  numbers_ = {0, 0, 1};
  types_ = {Type::kNull, Type::kInteger, Type::kInteger};
  bounds_ = {0, 1};
}

Code EntryResults::add(Value result) {
  has_nulls_ |= result.is_null();
  has_integers_ |= result.is_integer();
  has_reals_ |= result.is_real();
  if (result.is_null()) return kNullResult;
  if (result.is_integer() && (result.integer() == 0 || result.integer() == 1))
    return kFalseResult + static_cast<Code>(result.integer());
  are_exact_ = are_exact_ && result.is_number() && add_exactly(result);
  return results_->add(result);
}

bool EntryResults::add_exactly(Value result) {
  std::int64_t number = 0;
  while (!scale_up(result.number(), scale_, number)) {
    if (scale_ == kMostScale || std::max(-bounds_.least, bounds_.greatest) >= kDecimalLimit / 10) return false;
    ++scale_;
    for (std::int64_t& earlier : numbers_) earlier *= 10;
    bounds_ = {bounds_.least * 10, bounds_.greatest * 10};
  }
  numbers_.push_back(number);
  types_.push_back(result.type());
  bounds_ = {std::min(bounds_.least, number), std::max(bounds_.greatest, number)};
  return true;
}

bool EntryResults::find_results(const Vector& codes, const ResultOf& result_of) {
  const std::span<Code> known = known_.of(codes.dictionary());
  found_.resize(codes.size());
  if (look_up(known, codes.codes(), found_) != kUnknown) return true;
  for (std::size_t row = 0; row < found_.size(); ++row) {
    Code& code = known[codes.codes()[row]];
    if (code == kUnknown) {
      const std::optional<Value> result = result_of(codes.value(row));
      if (!result) return false;
      code = add(*result);
    }
    found_[row] = code;
  }
  return true;
}

bool EntryResults::evaluate(const Vector& codes, const ResultOf& result_of, Vector& out) {
  constexpr std::size_t kFewResults = 65536;
  if (!results_ || results_->size() > kFewResults + 4 * codes.dictionary().entries.size()) start_over();
  if (!find_results(codes, result_of)) return false;
  if (!are_exact_) {
    std::ranges::copy(found_, out.make_codes(found_.size(), {results_}).begin());
    return true;
  }
  const std::size_t rows = found_.size();
  std::ranges::transform(found_, (has_reals_ ? out.make_decimals(rows, scale_) : out.make_integers(rows)).begin(),
                         [numbers = numbers_.data()](Code code) { return numbers[code]; });
  out.set_bounds(bounds_);
  if (has_nulls_ || (has_integers_ && has_reals_))
    std::ranges::transform(found_, out.make_types().begin(),
                           [types = types_.data()](Code code) { return types[code]; });
  return true;
}

}  // namespace almanac
