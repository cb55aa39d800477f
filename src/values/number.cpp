#include "values/number.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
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

// Copies the lakhs and crores of 1,23,456 without their commas, and leaves the last two groups.
void take_indian_groups(std::string_view& text, std::string& plain) {
  const std::string_view whole = text.substr(0, text.find_first_not_of("0123456789,"));
  const std::size_t first = whole.find(',');
  if (first < 1 || first > 2 || whole.size() < 8 || whole[0] == '0' || (whole.size() - first - 4) % 3 != 0) return;
  const std::size_t last = whole.size() - 4;
  for (std::size_t i = first; i < whole.size(); ++i) {
    if ((whole[i] == ',') != (i <= last && (i - first) % 3 == 0)) return;
  }
  std::ranges::copy_if(whole.substr(0, last - 2), std::back_inserter(plain), is_digit);
  text.remove_prefix(last - 2);
}

// `text` has no sign.
std::optional<Value> grouped_number(std::string_view text, bool negative, char decimal_mark) {
  std::string plain = negative ? "-" : "+";
  if (decimal_mark == 0) return plain_number(plain.append(text));
  if (decimal_mark == '.') take_indian_groups(text, plain);
  const bool is_indian = plain.size() > 1;
  int digits = 0;  // since the last separator
  bool may_group = true;
  for (bool leading = !is_indian; !text.empty();) {
    if (const std::size_t size = may_group && digits > 0 && digits <= 3 ? separator_at(text, decimal_mark) : 0) {
      text.remove_prefix(size);
      digits = 0;
      continue;
    }
    const char c = text.front();
    text.remove_prefix(1);
    if (c == '.' && decimal_mark != '.') return std::nullopt;
    plain += c == decimal_mark ? '.' : c;
    // Nobody writes 0,125 for 125: that is a fraction under the other mark.
    if (!is_digit(c) || (leading && c == '0')) may_group = false;
    leading = false;
    ++digits;
  }
  return plain_number(plain);
}

// A currency's code matches in any letter case. Other marks do not, since mW is not MW.
bool is_mark(std::string_view text, const std::string& mark) {
  const bool is_code = mark.size() == 3 && std::ranges::all_of(mark, [](char c) { return c >= 'A' && c <= 'Z'; });
  return is_code ? same_name(text, mark) : text == mark;
}

// Takes off what stands around the digits, in any order: one sign, and a unit's mark on either side, as in ($40.50),
// 9.50- and $7.50 DR.
class NumberWrapping {
 public:
  NumberWrapping(std::string_view text, const NumberFormat& format) : rest_(text), format_(format) {
    // The mark of a positive number, such as CR, may stand beside a unit's.
    const int most = format.negative_marks.empty() ? 1 : 2;
    bool has_sign = false;
    for (int prefixes = 0, suffixes = 0;; rest_ = trim(rest_)) {
      if (!has_sign && sign()) {
        has_sign = true;
      } else if (prefixes < most && prefix()) {
        ++prefixes;
      } else if (suffixes < most && suffix()) {
        ++suffixes;
      } else {
        break;
      }
    }
  }

  std::string_view digits() const { return rest_; }
  bool negative() const { return negative_; }

 private:
  bool sign() {
    if (take_front("+")) return true;
    if (rest_.ends_with(')') && take_front("(")) {
      negative_ = take_back(")");
    } else {
      negative_ = take_front("-") || take_front(kMinusSign) || take_last_minus("-") || take_last_minus(kMinusSign) ||
                  negative_mark();
    }
    return negative_;
  }
  // Price tags write 12,- for a whole 12.
  bool take_last_minus(std::string_view minus) {
    const std::string_view before = rest_.substr(0, rest_.size() - std::min(rest_.size(), minus.size()));
    return !before.ends_with('.') && !before.ends_with(',') && take_back(minus);
  }
  // Only as a whole word, so that the D of USD is none.
  bool negative_mark() {
    return std::ranges::any_of(format_.negative_marks, [&](const std::string& mark) {
      if (rest_.size() <= mark.size()) return false;
      const std::size_t back = rest_.size() - mark.size();
      const auto is_word_end = [&](std::size_t at) { return !is_letter(rest_[at - 1]) || !is_letter(rest_[at]); };
      const auto is_at = [&](std::size_t at) { return same_name(rest_.substr(at, mark.size()), mark); };
      return (is_at(back) && is_word_end(back) && take_back(rest_.substr(back))) ||
             (is_at(0) && is_word_end(mark.size()) && take_front(rest_.substr(0, mark.size())));
    });
  }
  bool prefix() {
    return std::ranges::any_of(format_.unit_marks, [&](const std::string& mark) {
      const std::string_view front = rest_.substr(0, mark.size());
      return is_mark(front, mark) && take_front(front);
    });
  }
  bool suffix() {
    return std::ranges::any_of(format_.unit_marks, [&](const std::string& mark) {
      const std::string_view back = rest_.substr(rest_.size() - std::min(rest_.size(), mark.size()));
      return is_mark(back, mark) && take_back(back);
    });
  }
  bool take_front(std::string_view part) {
    if (!rest_.starts_with(part)) return false;
    rest_.remove_prefix(part.size());
    return true;
  }
  bool take_back(std::string_view part) {
    if (!rest_.ends_with(part)) return false;
    rest_.remove_suffix(part.size());
    return true;
  }

  std::string_view rest_;
  const NumberFormat& format_;
  bool negative_ = false;
};

// Digits alone that became a real would silently lose their last places.
bool is_oversized_integer(Value number, std::string_view text, char decimal_mark) {
  if (!number.is_real() || std::abs(number.real()) < 0x1p63) return false;
  return text.find_first_of(decimal_mark == ',' ? ",eE" : ".eE") == std::string_view::npos;
}

struct WrittenNumber {
  Value number;
  std::string_view digits;
};

std::optional<WrittenNumber> number_in(std::string_view text, const NumberFormat& format) {
  if (format.decimal_mark != ',') {
    if (const std::optional<Value> number = plain_number(text)) return WrittenNumber{*number, text};
  }
  const NumberWrapping wrapping(text, format);
  const std::optional<Value> number = grouped_number(wrapping.digits(), wrapping.negative(), format.decimal_mark);
  return number ? std::optional(WrittenNumber{*number, wrapping.digits()}) : std::nullopt;
}

// What stands before the first digit and after the last, but for signs, and is not listed yet.
std::vector<std::string> unlisted_marks(std::string_view text, const NumberFormat& format) {
  text = NumberWrapping(text, format).digits();
  const std::size_t first = text.find_first_of("0123456789");
  if (first == std::string_view::npos) return {};
  std::vector<std::string> marks;
  for (std::string_view side : {text.substr(0, first), text.substr(text.find_last_of("0123456789") + 1)}) {
    if (side.data() == text.data() && side.size() == 2 && (side[1] == '.' || side[1] == ',')) side.remove_suffix(1);
    side.remove_prefix(std::min(side.find_first_not_of("+-() .,"), side.size()));
    side = trim(side.substr(0, side.find_last_not_of("+-() ,") + 1));
    if (!side.empty() && side != kMinusSign) marks.emplace_back(side);
  }
  return marks;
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
    const std::optional<WrittenNumber> written = number_in(text, format);
    if (!written) {
      if (const std::string narrow = narrowed(text); narrow != text)
        return parse_number(Value::of_text(narrow), format);
      return {std::ranges::any_of(text, is_digit) ? Outcome::kUnreadable : Outcome::kNoDigits, {}};
    }
    if (is_oversized_integer(written->number, written->digits, format.decimal_mark)) return {Outcome::kUnreadable, {}};
    value = written->number;
  }
  if (value.is_null() || is_listed_as_missing(value, format)) return {Outcome::kBlank, {}};
  return value.is_number() ? ParsedNumber{Outcome::kOk, value} : ParsedNumber{Outcome::kUnreadable, {}};
}

NumberOptions missing_number_options(Value text, const NumberFormat& format) {
  const std::string narrow = narrowed(trim(text.bytes()));
  if (narrow.starts_with('#')) return {};  // A spreadsheet's #DIV/0! is no 0 with a unit.
  NumberOptions missing{unlisted_marks(narrow, format), {}};
  NumberFormat mended = format;
  mended.unit_marks.insert(mended.unit_marks.begin(), missing.marks.begin(), missing.marks.end());
  if (number_in(narrow, mended)) return missing;
  for (const char mark : {'.', ','}) {
    mended.decimal_mark = mark;
    if (number_in(narrow, mended)) missing.decimal_marks.push_back(std::string("decimal_mark='") + mark + "'");
  }
  return missing.decimal_marks.empty() ? NumberOptions{} : missing;
}

bool spells_number(Value text, const NumberFormat& format) {
  return number_in(narrowed(trim(text.bytes())), format).has_value();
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
