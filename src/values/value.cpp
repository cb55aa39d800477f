#include "values/value.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <cmath>

#include "values/label.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr double kTwoToThe63 = 0x1p63;

template <class T>
int order_of(T a, T b) {
  return a < b ? -1 : static_cast<int>(b < a);
}

int compare_mixed(std::int64_t integer, double real) {
  if (real >= kTwoToThe63) return -1;
  if (real < -kTwoToThe63) return 1;
  const auto whole = static_cast<std::int64_t>(real);
  return integer != whole ? order_of(integer, whole) : order_of(static_cast<double>(whole), real);
}

int compare_numbers(Value a, Value b) {
  if (a.is_integer()) return b.is_integer() ? order_of(a.integer(), b.integer()) : compare_mixed(a.integer(), b.real());
  return b.is_integer() ? -compare_mixed(b.integer(), a.real()) : order_of(a.real(), b.real());
}

int compare_text(std::string_view a, std::string_view b, Collation collation) {
  if (collation == Collation::kRTrim) return order_of(rtrim(a).compare(rtrim(b)), 0);
  if (collation == Collation::kBinary) return order_of(a.compare(b), 0);
  if (collation == Collation::kLabel) return a == b ? 0 : compare_labels(a, b);
  const auto folded = [](char c) { return static_cast<unsigned char>(to_lower(c)); };
  const auto [x, y] = std::ranges::mismatch(a, b, {}, folded, folded);
  return x != a.end() && y != b.end() ? order_of(folded(*x), folded(*y)) : order_of(a.size(), b.size());
}

std::string real_literal(double x) {
  if (std::isinf(x)) return x < 0 ? "-9e999" : "9e999";
  std::array<char, 32> buffer{};
  const std::string text(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), x).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string blob_literal(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text = "X'";
  for (const char c : bytes) text += {kDigits[(c >> 4) & 15], kDigits[c & 15]};
  return text + "'";
}

}  // namespace

Affinity affinity_of(std::string_view type) {
  const std::string lower = to_lower(type);
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  if (has("int")) return Affinity::kNumeric;
  if (has("char") || has("clob") || has("text")) return Affinity::kText;
  return lower.empty() || has("blob") ? Affinity::kNone : Affinity::kNumeric;
}

bool Value::only_space() const { return trim(bytes()).empty(); }

std::string_view keyword(Collation collation) {
  assert(collation != Collation::kLabel);
  if (collation == Collation::kBinary) return "BINARY";
  return collation == Collation::kNoCase ? "NOCASE" : "RTRIM";
}

int compare(Value a, Value b, Collation collation) {
  if (a.is_number() && b.is_number()) return compare_numbers(a, b);
  if (a.type() != b.type() || a.is_null()) return order_of(a.type(), b.type());
  return compare_text(a.bytes(), b.bytes(), a.is_text() ? collation : Collation::kBinary);
}

bool whole_number(double x, std::int64_t& integer) {
  const bool in_range = x >= -kTwoToThe63 && x < kTwoToThe63;
  if (!in_range) return false;
  integer = static_cast<std::int64_t>(x);
  return static_cast<double>(integer) == x;
}

std::string literal(Value value) {
  if (value.is_null()) return "NULL";
  if (value.is_integer()) return std::to_string(value.integer());
  if (value.is_real()) return real_literal(value.real());
  return value.is_text() ? enclose(value.bytes(), '\'') : blob_literal(value.bytes());
}

std::string describe(Value value) {
  std::size_t size = 80;
  if (!value.has_bytes() || value.bytes().size() <= size) return literal(value);
  while (size > 0 && value.is_text() && (value.bytes()[size] & 0xc0) == 0x80) --size;  // not inside a character
  return literal(Value::of_bytes(value.type(), value.bytes().substr(0, size))) + "...";
}

}  // namespace almanac
