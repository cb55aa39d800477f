#include "measures/kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <span>

#include "measures/operations.h"
#include "vector/narrowing.h"

namespace almanac::kernels {
namespace {

constexpr Int128 kExactDoubles = Int128{1} << 53;
constexpr NumberBounds kTruths{0, 1};

Int128 largest_size(const Vector& vector) {
  const NumberBounds bounds = vector.bounds();
  return -Int128{bounds.least} > bounds.greatest ? -Int128{bounds.least} : Int128{bounds.greatest};
}

// Each row's type is type_of() the types that a and b have there.
template <class TypeOf>
void combine_types(const Vector& a, const Vector& b, Vector& out, const TypeOf& type_of) {
  if (a.types() == nullptr && b.types() == nullptr) return;
  const std::span<Type> types = out.make_types();
  const Type left = a.own_type();
  const Type right = b.own_type();
  const auto nullable = [&](Type x, Type y) { return std::min(x, y) == Type::kNull ? Type::kNull : type_of(x, y); };
  if (a.types() == nullptr) {
    std::transform(b.types(), b.types() + b.size(), types.begin(), [=](Type y) { return nullable(left, y); });
  } else if (b.types() == nullptr) {
    std::transform(a.types(), a.types() + a.size(), types.begin(), [=](Type x) { return nullable(x, right); });
  } else {
    std::transform(a.types(), a.types() + a.size(), b.types(), types.begin(), nullable);
  }
}

template <class Out, class Combine>
void combine_numbers(const Vector& a, const Vector& b, std::span<Out> out, const Combine& combine) {
  std::transform(a.numbers().begin(), a.numbers().end(), b.numbers().begin(), out.begin(), combine);
}

// Two exact vectors at the greater of their scales.
struct CommonScale {
  CommonScale(const Vector& a, const Vector& b)
      : scale(std::max(a.scale(), b.scale())),
        left(kPowersOfTen[scale - a.scale()]),
        right(kPowersOfTen[scale - b.scale()]),
        left_size(largest_size(a) * left),
        right_size(largest_size(b) * right) {}

  Int128 larger_size() const { return left_size > right_size ? left_size : right_size; }

  int scale;
  std::int64_t left;  // the factors
  std::int64_t right;
  Int128 left_size;
  Int128 right_size;
};

// Integers if a and b are, else decimals. Empty if numbers of that size do not fit.
std::span<std::int64_t> make_exact(const Vector& a, const Vector& b, int scale, Int128 size, Vector& out) {
  const bool are_integers = a.kind() == Vector::Kind::kIntegers && b.kind() == Vector::Kind::kIntegers;
  if (size > (are_integers ? INT64_MAX : kDecimalLimit - 1)) return {};
  const std::span<std::int64_t> numbers =
      are_integers ? out.make_integers(a.size()) : out.make_decimals(a.size(), scale);
  out.set_bounds({-static_cast<std::int64_t>(size), static_cast<std::int64_t>(size)});
  return numbers;
}

Type type_of_result(Type a, Type b) { return std::max(a, b); }

bool add(const Vector& a, const Vector& b, std::int64_t sign, Vector& out) {
  const CommonScale common(a, b);
  const std::span<std::int64_t> sums = make_exact(a, b, common.scale, common.left_size + common.right_size, out);
  if (sums.empty()) return false;
  combine_numbers(a, b, sums, [left = common.left, right = common.right * sign](std::int64_t x, std::int64_t y) {
    return x * left + y * right;
  });
  combine_types(a, b, out, type_of_result);
  return true;
}

bool multiply(const Vector& a, const Vector& b, Vector& out) {
  const int scale = a.scale() + b.scale();
  const Int128 size = largest_size(a) * largest_size(b);
  if (scale <= kMostScale) {
    const std::span<std::int64_t> products = make_exact(a, b, scale, size, out);
    if (products.empty()) return false;
    combine_numbers(a, b, products, std::multiplies<>());
    combine_types(a, b, out, type_of_result);
    return true;
  }
  if (size >= kExactDoubles) return false;
  const auto divisor = static_cast<double>(kPowersOfTen[a.scale()] * kPowersOfTen[b.scale()]);
  combine_numbers(a, b, out.make_reals(a.size()),
                  [=](std::int64_t x, std::int64_t y) { return static_cast<double>(x * y) / divisor; });
  combine_types(a, b, out, type_of_result);
  return out.types() == nullptr || std::count(out.types(), out.types() + out.size(), Type::kInteger) == 0;
}

// One division of two exact doubles rounds once.
bool divide(const Vector& a, const Vector& b, Vector& out) {
  const CommonScale common(a, b);
  if (common.larger_size() >= kDecimalLimit) return false;
  combine_numbers(a, b, out.make_reals(a.size()), [&](std::int64_t x, std::int64_t y) {
    return static_cast<double>(x * common.left) / static_cast<double>(y == 0 ? 1 : y * common.right) + 0.0;  // not -0.0
  });
  if (a.types() == nullptr && b.types() == nullptr && std::ranges::count(b.numbers(), 0) == 0) return true;
  const std::span<Type> types = out.make_types();
  for (std::size_t row = 0; row < types.size(); ++row)
    types[row] = a.is_null_number(row) || b.is_null_number(row) || b.numbers()[row] == 0 ? Type::kNull : Type::kReal;
  return true;
}

std::vector<double> reals_of(const Vector& vector) {
  if (vector.kind() == Vector::Kind::kReals) return {vector.reals().begin(), vector.reals().end()};
  std::vector<double> reals(vector.size());
  std::ranges::transform(vector.numbers(), reals.begin(),
                         [scale = vector.scale()](std::int64_t number) { return real_of_decimal(number, scale); });
  return reals;
}

// The processor's own result is right unless the reals are short decimals too, or there is none.
void arithmetic_of_reals(FormulaNode::Kind kind, const Vector& a, const Vector& b, Vector& out) {
  using enum FormulaNode::Kind;
  const std::array sides{reals_of(a), reals_of(b)};
  const std::span<double> results = out.make_reals(a.size());
  const auto apply = [&](auto operation) { std::ranges::transform(sides[0], sides[1], results.begin(), operation); };
  if (kind == kAdd) apply(std::plus<>());
  if (kind == kSubtract) apply(std::minus<>());
  if (kind == kMultiply) apply(std::multiplies<>());
  if (kind == kDivide) apply(std::divides<>());
  combine_types(a, b, out, type_of_result);
  const std::span<const double> reals = (a.kind() == Vector::Kind::kReals ? a : b).reals();
  std::vector<std::uint32_t> undefined;
  for (std::uint32_t row = 0; row < results.size(); ++row) {
    if (!may_be_short_decimal(reals[row]) && std::isfinite(results[row])) continue;
    const Value result = operations::arithmetic(kind, a.value(row), b.value(row));
    results[row] = result.is_null() ? 0 : result.real();
    if (result.is_null() && !out.is_null_number(row)) undefined.push_back(row);
  }
  if (undefined.empty()) return;
  const std::span<Type> types = out.make_types();
  for (std::size_t row = 0; row < types.size(); ++row)
    types[row] = a.is_null_number(row) || b.is_null_number(row) ? Type::kNull : Type::kReal;
  for (const std::uint32_t row : undefined) types[row] = Type::kNull;
}

// The last number of the domain that is_before(), which holds up to some point; nothing if it never does.
std::optional<std::int64_t> last_before(NumberBounds domain, const std::function<bool(std::int64_t)>& is_before) {
  if (!is_before(domain.least)) return std::nullopt;
  while (domain.least < domain.greatest) {
    const std::int64_t middle = std::midpoint(domain.greatest, domain.least);
    domain = is_before(middle) ? NumberBounds{middle, domain.greatest} : NumberBounds{domain.least, middle - 1};
  }
  return domain.least;
}

std::span<std::int64_t> make_truths(std::size_t rows, Vector& out) {
  const std::span<std::int64_t> truths = out.make_integers(rows);
  out.set_bounds(kTruths);
  return truths;
}

void copy_nulls(const Vector& from, Vector& out) {
  if (from.types() == nullptr) return;
  std::transform(from.types(), from.types() + from.size(), out.make_types().begin(),
                 [own = out.own_type()](Type type) { return type == Type::kNull ? type : own; });
}

bool is_true_at(const Vector& truths, std::size_t row) {
  return static_cast<int>(truths.numbers()[row] != 0) > static_cast<int>(truths.is_null_number(row));
}

// Without a branch, since the processor cannot foresee a condition.
void choose_exact(const Vector& truths, const Vector& then, const Vector& otherwise, const CommonScale common,
                  std::span<std::int64_t> numbers, Vector& out) {
  std::vector<std::uint8_t> are_true(numbers.size());
  std::ranges::transform(truths.numbers(), are_true.begin(), [](std::int64_t truth) { return truth != 0; });
  if (const Type* types = truths.types()) {
    std::transform(are_true.begin(), are_true.end(), types, are_true.begin(),
                   [](std::uint8_t is_true, Type type) { return type == Type::kNull ? 0 : is_true; });
  }
  const std::span<const std::uint8_t> chosen = are_true;
  const auto [first, second] = std::pair(then.numbers(), otherwise.numbers());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const std::int64_t mask = -std::int64_t{chosen[row]};
    numbers[row] = (first[row] * common.left & mask) | (second[row] * common.right & ~mask);
  }
  if (then.kind() == otherwise.kind() && then.types() == nullptr && otherwise.types() == nullptr) return;
  const std::span<Type> types = out.make_types();
  const auto take_types = [=](const Vector& side, std::uint8_t where) {
    const auto [own, all] = std::pair(side.own_type(), side.types());
    for (std::size_t row = 0; row < types.size(); ++row)
      types[row] = std::array{types[row], all != nullptr ? all[row] : own}[chosen[row] == where ? 1 : 0];
  };
  take_types(then, 1);
  take_types(otherwise, 0);
}

bool compare_reals(const Vector& reals, const Vector& exact, std::size_t outcomes, Vector& out) {
  if (largest_size(exact) > kExactDoubles) return false;
  std::transform(
      reals.reals().begin(), reals.reals().end(), exact.numbers().begin(), make_truths(reals.size(), out).begin(),
      [outcomes, scale = exact.scale()](double x, std::int64_t number) {
        const double y = real_of_decimal(number, scale);
        return static_cast<std::int64_t>(outcomes >> (static_cast<int>(x >= y) + static_cast<int>(x > y)) & 1);
      });
  combine_types(reals, exact, out, [](Type /*left*/, Type /*right*/) { return Type::kInteger; });
  return true;
}

}  // namespace

void repeat(Value value, std::size_t rows, Vector& out) {
  Vector one;
  if (!narrow_numbers({&value, 1}, one)) one.borrow({&value, 1});
  if (one.has_numbers()) one.bounds();
  out.gather(one, std::vector<std::uint32_t>(rows));
}

void read_numerals(const Vector& numerals, Vector& out) {
  const std::size_t rows = numerals.size();
  std::ranges::copy(
      numerals.numbers(),
      (numerals.scale() == 0 ? out.make_integers(rows) : out.make_decimals(rows, numerals.scale())).begin());
  out.set_bounds(numerals.bounds());
  if (numerals.scale() == 0 || numerals.least_places() > 0) return copy_nulls(numerals, out);
  const std::span<Type> types = out.make_types();
  for (std::size_t row = 0; row < rows; ++row) {
    const Type type = numerals.numbers()[row] % kPowersOfTen[numerals.scale()] == 0 ? Type::kInteger : Type::kReal;
    types[row] = numerals.is_null_number(row) ? Type::kNull : type;
  }
}

bool arithmetic(FormulaNode::Kind kind, const Vector& a, const Vector& b, Vector& out) {
  const auto is_number = [](const Vector& side) { return is_exact(side) || side.kind() == Vector::Kind::kReals; };
  if (!is_number(a) || !is_number(b)) return false;
  if (!is_exact(a) || !is_exact(b)) {
    arithmetic_of_reals(kind, a, b, out);
    return true;
  }
  if (kind == FormulaNode::Kind::kMultiply) return multiply(a, b, out);
  if (kind == FormulaNode::Kind::kDivide) return divide(a, b, out);
  return add(a, b, kind == FormulaNode::Kind::kAdd ? 1 : -1, out);
}

ComparedNumbers::ComparedNumbers(NumberBounds domain, const std::function<int(std::int64_t)>& order_of)
    : below{1, 0}, above{1, 0} {
  if (const auto last = last_before(domain, [&](std::int64_t n) { return order_of(n) < 0; }))
    below = {INT64_MIN, *last};
  const auto last = last_before(domain, [&](std::int64_t n) { return order_of(n) <= 0; });
  if (last != domain.greatest) above = {last ? *last + 1 : INT64_MIN, INT64_MAX};
}

RangeTest::RangeTest(const Vector& tested, const ComparedNumbers& places, std::size_t outcomes, Value if_null)
    : vector(&tested), within((outcomes & FormulaNode::kEqual) != 0), for_null(if_null) {
  const auto differs = [&](std::size_t outcome, NumberBounds side) {
    return ((outcomes & outcome) != 0) != within && side.least <= side.greatest;
  };
  const Int128 first = differs(FormulaNode::kLess, places.below) ? Int128{places.below.greatest} + 1 : INT64_MIN;
  const Int128 last = differs(FormulaNode::kGreater, places.above) ? Int128{places.above.least} - 1 : INT64_MAX;
  if (first <= last) range = {static_cast<std::int64_t>(first), static_cast<std::int64_t>(last)};
  if (first > last) within = !within;
}

void compare(RangeTest test, Vector& out) {
  const Vector& vector = *test.vector;
  const std::span<std::int64_t> truths = make_truths(vector.size(), out);
  std::ranges::transform(vector.numbers(), truths.begin(), [test](std::int64_t number) { return test.holds(number); });
  if (test.for_null.is_null()) return copy_nulls(vector, out);
  for (std::size_t row = 0; vector.types() != nullptr && row < truths.size(); ++row)
    truths[row] = vector.is_null_number(row) ? test.for_null.integer() : truths[row];
}

bool compare(const Vector& a, const Vector& b, std::size_t outcomes, Vector& out) {
  if ((outcomes & FormulaNode::kNullsCompare) != 0 && (a.types() != nullptr || b.types() != nullptr)) return false;
  if (a.kind() == Vector::Kind::kReals && is_exact(b)) return compare_reals(a, b, outcomes, out);
  const bool are_times = a.kind() == Vector::Kind::kTimes && b.kind() == a.kind() && a.shape() == b.shape();
  if (!are_times && !(is_exact(a) && is_exact(b))) return false;
  const CommonScale common(a, b);
  if (common.larger_size() > INT64_MAX) return false;
  combine_numbers(a, b, make_truths(a.size(), out), [&, outcomes](std::int64_t x, std::int64_t y) {
    x *= common.left;
    y *= common.right;
    return static_cast<std::int64_t>(outcomes >> (static_cast<int>(x >= y) + static_cast<int>(x > y)) & 1);
  });
  combine_types(a, b, out, [](Type /*left*/, Type /*right*/) { return Type::kInteger; });
  return true;
}

void truths_of(Row numbers, Vector& out) {
  std::ranges::transform(numbers, make_truths(numbers.size(), out).begin(), operations::is_true);
  if (std::ranges::none_of(numbers, &Value::is_null)) return;
  std::ranges::transform(numbers, out.make_types().begin(),
                         [](Value number) { return number.is_null() ? Type::kNull : Type::kInteger; });
}

void negate(const Vector& truths, Vector& out) {
  std::ranges::transform(truths.numbers(), make_truths(truths.size(), out).begin(), std::logical_not<>());
  copy_nulls(truths, out);
}

void connect(const Vector& a, const Vector& b, bool deciding, Vector& out) {
  const std::span<std::int64_t> truths = make_truths(a.size(), out);
  if (a.types() == nullptr && b.types() == nullptr) {
    if (deciding) return combine_numbers(a, b, truths, [](std::int64_t x, std::int64_t y) { return (x | y) != 0; });
    return combine_numbers(a, b, truths, [](std::int64_t x, std::int64_t y) { return std::min(x != 0, y != 0); });
  }
  const std::span<Type> types = out.make_types();
  for (std::size_t row = 0; row < truths.size(); ++row) {
    const auto decides = [&](const Vector& side) {
      return static_cast<int>((side.numbers()[row] != 0) == deciding) > static_cast<int>(side.is_null_number(row));
    };
    const bool is_decided = std::max(decides(a), decides(b));
    truths[row] = is_decided == deciding ? 1 : 0;
    types[row] = std::max(a.is_null_number(row), b.is_null_number(row)) > is_decided ? Type::kNull : Type::kInteger;
  }
}

void are_filled(const Vector& vector, Vector& out) {
  const std::span<std::int64_t> truths = make_truths(vector.size(), out);
  if (vector.has_numbers()) {
    for (std::size_t row = 0; row < truths.size(); ++row) truths[row] = vector.is_null_number(row) ? 0 : 1;
  } else {
    std::ranges::transform(vector.values(), truths.begin(), [](Value value) { return !value.is_null(); });
  }
}

void choose(const Vector& truths, const Vector& then, const Vector& otherwise, Vector& out) {
  if (is_exact(then) && is_exact(otherwise)) {
    const CommonScale common(then, otherwise);
    const std::span<std::int64_t> numbers = make_exact(then, otherwise, common.scale, common.larger_size(), out);
    if (!numbers.empty()) return choose_exact(truths, then, otherwise, common, numbers, out);
  }
  const std::array sides{otherwise.values(), then.values()};
  const std::span<Value> values = out.make_tagged(truths.size());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = sides[is_true_at(truths, row) ? 1 : 0][row];
}

void select(RangeTest test, std::vector<std::uint32_t>& rows) {
  const std::int64_t* numbers = test.vector->numbers().data();
  if (const Type* types = test.vector->types()) {
    return keep_rows_if(rows, [=, keeps_null = operations::is_true(test.for_null)](std::uint32_t row) {
      return std::array{test.holds(numbers[row]), keeps_null}[types[row] == Type::kNull ? 1 : 0];
    });
  }
  const NumberBounds bounds = test.vector->bounds();
  const bool are_within = bounds.least >= test.range.least && bounds.greatest <= test.range.greatest;
  const bool are_outside = bounds.least > test.range.greatest || bounds.greatest < test.range.least;
  if (!are_within && !are_outside)
    return keep_rows_if(rows, [=](std::uint32_t row) { return test.holds(numbers[row]); });
  if (are_within != test.within) rows.clear();
}

void select(const Vector& truths, std::vector<std::uint32_t>& rows) {
  const std::int64_t* numbers = truths.numbers().data();
  if (const Type* types = truths.types())
    keep_rows_if(rows, [=](std::uint32_t row) { return types[row] != Type::kNull; });
  keep_rows_if(rows, [=](std::uint32_t row) { return numbers[row] != 0; });
}

}  // namespace almanac::kernels
