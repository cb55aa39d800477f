#include "values/number.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kMinusSign = "\u2212";
constexpr std::string_view kCurlyApostrophe = "\u2019";

// SQL's syntax, in which an integer too large for 64 bits is a real.
std::optional<Value> plain_number(std::string_view text) {
  const std::size_t sign = text.starts_with('+') || text.starts_with('-') ? 1 : 0;
  if (text.size() == sign || !(is_digit(text[sign]) || text[sign] == '.')) return std::nullopt;
  if (text.front() == '+') text.remove_prefix(1);
  const char* end = text.data() + text.size();
  std::int64_t integer = 0;
  if (const auto read = std::from_chars(text.data(), end, integer); read.ptr == end && read.ec == std::errc{}) {
    return Value::of_integer(integer);
  }
  double real = 0;
  const auto read = fast_float::from_chars(text.data(), end, real);
  if (read.ptr != end || read.ec == std::errc::invalid_argument) return std::nullopt;
  return Value::of_real(real);
}

// The size of the thousands separator at the start of `rest`, or 0.
std::size_t separator_at(std::string_view rest, char decimal_mark) {
  std::size_t size = leading_space(rest);
  if (rest.front() == (decimal_mark == '.' ? ',' : '.') || rest.front() == '\'') size = 1;
  if (rest.starts_with(kCurlyApostrophe)) size = kCurlyApostrophe.size();
  const std::string_view after = rest.substr(size);
  return std::ranges::find_if_not(after, is_digit) - after.begin() == 3 ? size : 0;
}

std::optional<Value> marked_number(std::string_view text, char decimal_mark) {
  std::string plain;
  if (text.starts_with(kMinusSign)) {
    plain += '-';
    text.remove_prefix(kMinusSign.size());
  }
  if (decimal_mark == 0) return plain_number(plain.append(text));
  int digits = 0;  // since the last separator
  bool may_group = true;
  for (bool leading = true; !text.empty();) {
    if (const std::size_t size = may_group && digits > 0 && digits <= 3 ? separator_at(text, decimal_mark) : 0) {
      text.remove_prefix(size);
      digits = 0;
      continue;
    }
    const char c = text.front();
    text.remove_prefix(1);
    if (c == '.' && decimal_mark != '.') return std::nullopt;
    plain += c == decimal_mark ? '.' : c;
    if (leading && (c == '-' || c == '+')) continue;
    // Nobody writes 0,125 for 125: that is a fraction under the other mark.
    if (!is_digit(c) || (leading && c == '0')) may_group = false;
    leading = false;
    ++digits;
  }
  return plain_number(plain);
}

std::optional<Value> number_in(std::string_view text, char decimal_mark) {
  if (decimal_mark != ',') {
    if (const std::optional<Value> number = plain_number(text)) return number;
  }
  return marked_number(text, decimal_mark);
}

// East Asian keyboards type U+FF01 to U+FF3F for the ASCII characters from ! to _, which include the digits and marks.
constexpr std::string_view kFullWidthLead = "\xef\xbc";

std::string narrowed(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const bool wide = text.size() > 2 && text.starts_with(kFullWidthLead);
    narrow += wide ? static_cast<char>((text[2] & 0x3f) + ' ') : text[0];
    text.remove_prefix(wide ? 3 : 1);
  }
  return narrow;
}

// Digits alone that became a real would silently lose their last places.
bool is_oversized_integer(Value number, std::string_view text, char decimal_mark) {
  if (!number.is_real() || std::abs(number.real()) < 0x1p63) return false;
  return text.find_first_of(decimal_mark == ',' ? ",eE" : ".eE") == std::string_view::npos;
}

bool is_listed_as_missing(Value value, const NumberFormat& format) {
  return std::ranges::any_of(format.missing_values, [&](const OwnedValue& missing) {
    return compare(value, missing.get(), Collation::kNoCase) == 0;
  });
}

}  // namespace

ParsedNumber parse_number(Value value, const NumberFormat& format) {
  if (value.is_text()) {
    const std::string_view text = trim(value.bytes());
    if (text.empty() || is_listed_as_missing(Value::of_text(text), format)) return {Outcome::kBlank, {}};
    const std::optional<Value> number = number_in(text, format.decimal_mark);
    if (!number) {
      if (const std::string narrow = narrowed(text); narrow != text)
        return parse_number(Value::of_text(narrow), format);
      return {std::ranges::any_of(text, is_digit) ? Outcome::kUnreadable : Outcome::kNoDigits, {}};
    }
    if (is_oversized_integer(*number, text, format.decimal_mark)) return {Outcome::kUnreadable, {}};
    value = *number;
  }
  if (value.is_null() || is_listed_as_missing(value, format)) return {Outcome::kBlank, {}};
  return value.is_number() ? ParsedNumber{Outcome::kOk, value} : ParsedNumber{Outcome::kUnreadable, {}};
}

std::string number_advice(Value value, const NumberFormat& format) {
  if (!value.is_text()) return "convert the blob in a view";
  const std::string text = narrowed(trim(value.bytes()));
  if (number_in(text, format.decimal_mark))
    return "integer overflow: write it with a decimal mark to read it as a real";
  std::vector<std::string> marks;
  for (const char mark : {'.', ','}) {
    if (number_in(text, mark)) marks.push_back(std::string("decimal_mark='") + mark + "'");
  }
  if (!marks.empty()) return "set " + join(marks, " or ");
  return "decimal_mark reads grouped digits, but no unit or currency: clean it in a view, or list it in missing_values";
}

Value with_numeric_affinity(Value value) {
  if (!value.is_text()) return value;
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  std::string_view text = value.bytes();
  text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return plain_number(text).value_or(value);
}

}  // namespace almanac
