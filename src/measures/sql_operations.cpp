#include "measures/sql_operations.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::array<std::string_view, 12> kSqlOfOperations{
    "(? + ?)",
    "(? - ?)",
    "(? * ?)",
    "(? / ?)",
    "(? % ?)",
    "(NOT NOT ?)",
    "(SELECT CASE WHEN x = CAST(x AS NUMERIC) THEN CAST(x AS NUMERIC) ELSE x END FROM (SELECT ? AS x))",
    "(SELECT CASE WHEN x < '' THEN CAST(x AS TEXT) ELSE x END FROM (SELECT ? AS x))",
    "CAST(? AS INTEGER)",
    "CAST(? AS REAL)",
    "CAST(? AS NUMERIC)",
    "CAST(? AS TEXT)",
};

// The value as arithmetic reads it. Of text, only the likes of -12.50.
std::optional<Value> as_number(Value value) {
  if (!value.has_bytes()) return value;
  std::string_view text = value.bytes();
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view places = text.substr(std::min(point + 1, text.size()));
  if (!value.is_text() || point == 0 || text.size() > kSureDigits || std::ssize(places) > kSurePlaces ||
      !std::ranges::all_of(text.substr(0, point), is_digit) || !std::ranges::all_of(places, is_digit)) {
    return std::nullopt;
  }
  std::int64_t digits = 0;
  for (const char c : text) digits = c == '.' ? digits : digits * 10 + (c - '0');
  if (is_negative && digits == 0) return std::nullopt;
  digits = is_negative ? -digits : digits;
  if (point == text.size()) return Value::of_integer(digits);
  return Value::of_real(real_of_decimal(digits, static_cast<int>(places.size())));
}

// A sign stands only at the start of a number or of its exponent, so a date is none.
bool may_be_number(Value value) {
  const std::string_view text = value.bytes().substr(0, value.bytes().find('\0'));
  const bool has_inner_sign = text.size() > 4 && is_digit(text[3]) && text[4] == '-';
  return value.is_text() && !has_inner_sign &&
         text.find_first_not_of("0123456789+-.eE \t\n\v\f\r") == std::string_view::npos;
}

// False on overflow, and where the result is NULL.
bool integer_arithmetic(SqlOperation operation, std::int64_t a, std::int64_t b, std::int64_t& result) {
  using enum SqlOperation;
  if (operation == kAdd) return !__builtin_add_overflow(a, b, &result);
  if (operation == kSubtract) return !__builtin_sub_overflow(a, b, &result);
  if (operation == kMultiply) return !__builtin_mul_overflow(a, b, &result);
  if (b == 0 || b == -1) return false;
  result = operation == kDivide ? a / b : a % b;
  return true;
}

// NaN where the result is NULL. Precondition: no remainder.
double real_arithmetic(SqlOperation operation, double a, double b) {
  using enum SqlOperation;
  if (operation == kAdd) return a + b;
  if (operation == kSubtract) return a - b;
  if (operation == kMultiply) return a * b;
  return b == 0 ? std::nan("") : a / b;
}

std::optional<Value> arithmetic(SqlOperation operation, Value left, Value right) {
  if (left.is_null() || right.is_null()) return Value{};
  const std::optional<Value> a = as_number(left);
  const std::optional<Value> b = as_number(right);
  if (!a || !b) return std::nullopt;
  if (std::int64_t result = 0; a->is_integer() && b->is_integer()) {
    if (!integer_arithmetic(operation, a->integer(), b->integer(), result)) return std::nullopt;
    return Value::of_integer(result);
  }
  if (operation == SqlOperation::kRemainder) return std::nullopt;
  const double result = real_arithmetic(operation, a->number(), b->number());
  return std::isnan(result) ? Value{} : Value::of_real(result);
}

std::optional<Value> conversion(SqlOperation operation, Value value) {
  using enum SqlOperation;
  if (value.is_null()) return value;
  if (operation == kCastToText) return value.is_text() ? std::optional(value) : std::nullopt;
  if (operation == kTextAffinity) return value.has_bytes() ? std::optional(value) : std::nullopt;
  const std::optional<Value> number = as_number(value);
  if (operation == kNumericAffinity && !number && !may_be_number(value)) return value;
  if (!number || operation == kNumericAffinity) return number;
  if (operation == kTruth) return Value::of_integer(number->number() != 0 ? 1 : 0);
  if (operation == kCastToReal) return Value::of_real(number->number());
  if (number->is_integer() || (operation == kCastToNumeric && value.is_real())) return number;
  if (std::abs(number->real()) >= static_cast<double>(kDecimalLimit)) return std::nullopt;
  const auto whole = static_cast<std::int64_t>(number->real());
  return operation == kCastToInteger || static_cast<double>(whole) == number->real() ? Value::of_integer(whole)
                                                                                     : number;
}

// Of a vector with no NULL, what all its values are as numbers. kNull where they differ, or are in doubt.
Type type_as_number(const Vector& vector) {
  using enum Vector::Kind;
  if (vector.types() != nullptr) return Type::kNull;
  if (vector.kind() == kIntegers || (vector.kind() == kNumerals && vector.scale() == 0)) return Type::kInteger;
  const bool has_points = vector.kind() == kNumerals && vector.least_places() > 0 && vector.scale() <= kSurePlaces;
  return has_points || vector.kind() == kDecimals || vector.kind() == kReals ? Type::kReal : Type::kNull;
}

// Calls use(real_at), where real_at(row) gives the row's number as a real.
template <class Use>
void with_reals(const Vector& vector, const Use& use) {
  if (vector.kind() == Vector::Kind::kReals)
    return use([reals = vector.reals()](std::size_t row) { return reals[row]; });
  use([numbers = vector.numbers(), scale = vector.scale()](std::size_t row) {
    return real_of_decimal(numbers[row], scale);
  });
}

bool arithmetic(SqlOperation operation, const Vector& left, const Vector& right, Vector& out) {
  const Type left_type = type_as_number(left);
  const Type right_type = type_as_number(right);
  if (left_type == Type::kNull || right_type == Type::kNull) return false;
  bool is_plain = true;
  if (left_type == Type::kInteger && right_type == Type::kInteger) {
    const std::span<std::int64_t> results = out.make_integers(left.size());
    for (std::size_t row = 0; row < results.size(); ++row)
      is_plain &= integer_arithmetic(operation, left.numbers()[row], right.numbers()[row], results[row]);
    return is_plain;
  }
  if (operation == SqlOperation::kRemainder) return false;
  const std::span<double> results = out.make_reals(left.size());
  with_reals(left, [&](const auto& a) {
    for (std::size_t row = 0; row < results.size(); ++row) results[row] = a(row);
  });
  with_reals(right, [&](const auto& b) {
    for (std::size_t row = 0; row < results.size(); ++row)
      results[row] = real_arithmetic(operation, results[row], b(row));
  });
  return std::ranges::none_of(results, [](double result) { return std::isnan(result); });
}

bool conversion(SqlOperation operation, const Vector& operand, Vector& out) {
  using enum SqlOperation;
  if (operation == kTextAffinity || operation == kCastToText) {
    out.borrow(operand);
    return operand.own_type() == Type::kText;
  }
  const Type type = type_as_number(operand);
  const bool is_text = operand.own_type() == Type::kText;
  const bool keeps_reals = operation == kCastToReal || operation == kNumericAffinity;
  if (type == Type::kNull || operation == kTruth) return false;
  if (type == Type::kInteger && operation != kCastToReal) {
    std::ranges::copy(operand.numbers(), out.make_integers(operand.size()).begin());
  } else if (type == Type::kReal && !is_text && (keeps_reals || operation == kCastToNumeric)) {
    out.borrow(operand);
  } else if (is_text && keeps_reals) {
    std::ranges::copy(operand.numbers(), out.make_decimals(operand.size(), operand.scale()).begin());
  } else {
    return false;
  }
  return true;
}

bool is_arithmetic(SqlOperation operation) { return operation <= SqlOperation::kRemainder; }

}  // namespace

std::string_view sql_of(SqlOperation operation) { return kSqlOfOperations[static_cast<std::size_t>(operation)]; }

std::optional<SqlOperation> operation_in(std::string_view sql) {
  const auto found = std::ranges::find(kSqlOfOperations, sql);
  if (found == kSqlOfOperations.end()) return std::nullopt;
  return static_cast<SqlOperation>(found - kSqlOfOperations.begin());
}

std::optional<Value> shortcut(SqlOperation operation, Row operands) {
  return is_arithmetic(operation) ? arithmetic(operation, operands[0], operands[1])
                                  : conversion(operation, operands[0]);
}

bool shortcut(SqlOperation operation, std::span<const Vector* const> operands, Vector& out) {
  return is_arithmetic(operation) ? arithmetic(operation, *operands[0], *operands[1], out)
                                  : conversion(operation, *operands[0], out);
}

}  // namespace almanac
