#include "values/sort_order.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "values/error.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac {
namespace {

bool has_currency_sign(std::string_view text) {
  constexpr std::array<std::string_view, 5> kSigns{"$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"};
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.find(sign) != std::string_view::npos; });
}

// The options that would read text that is, so far, neither a number nor a time. Labels such as A1, and versions such
// as 1.2.10, are none the worse for sorting as text.
std::string missing_options(Value text, const SortTerm& term) {
  const NumberOptions numbers = missing_number_options(text, term.numbers);
  if (numbers.marks.empty() ? term.numbers.decimal_mark == 0 && !numbers.decimal_marks.empty()
                            : has_currency_sign(text.bytes())) {
    return number_advice(text, term.numbers);
  }
  std::string times = missing_time_options(text, term.times);
  const bool may_be_version = term.times.date_order == DateOrder::kUnknown &&
                              times.find("first_year") != std::string::npos &&
                              text.bytes().find_first_not_of("0123456789.-") == std::string_view::npos;
  return may_be_version ? "" : times;
}

// 2024-065 is a day, but may as well be the number of an invoice. So 2024-000 and 2024-400 go at their year's ends.
std::optional<Value> beside_year(std::string_view text) {
  if (text.size() != 8 || text[4] != '-') return std::nullopt;
  const Value number = with_numeric_affinity(Value::of_text(text.substr(5)));
  const ParsedTime year = parse_time(Value::of_text(text.substr(0, 4)), {}, Months::kAndYears);
  if (!number.is_integer() || !is_digit(text[5]) || year.outcome != Outcome::kOk) return std::nullopt;
  if (number.integer() == 0) return Value::of_integer(order_key({year.time.instant - Duration{1}}));
  return Value::of_integer(order_key({end_of(year.time, TimeFormat{}) + Duration{number.integer() - 1001}}));
}

std::optional<Value> time_value(Value cell, const TimeFormat& format) {
  const ParsedTime parsed = parse_time(cell, format, Months::kAllowed);
  if (parsed.outcome == Outcome::kUnreadable) return std::nullopt;
  if (parsed.outcome == Outcome::kBlank) return Value{};
  if (format.encoding == TimeEncoding::kText) return Value::of_integer(order_key(parsed.time));
  const Value count = TimeWriter().write(parsed.time.instant, parsed.time.precision, format.encoding);
  const bool counts_nanoseconds = format.encoding.unit == CountUnit::kNanosecond && count.is_integer();
  return counts_nanoseconds ? Value::of_integer(count.integer() + parsed.time.nanoseconds) : count;
}

}  // namespace

Value sort_value(Value cell, const SortTerm& term) {
  // A pattern such as %d%m%Y makes dates of what would be numbers.
  if (term.times.rules && term.times.rules->pattern && term.times.encoding == TimeEncoding::kText &&
      term.times.rules->pattern->has_only_digits()) {
    if (const std::optional<Value> time = time_value(cell, term.times)) return *time;
  }
  if (!cell.is_text() && term.numbers.missing_values.empty()) return cell;
  const ParsedNumber parsed = parse_number(cell, term.numbers);
  if (parsed.outcome == Outcome::kOk || parsed.outcome == Outcome::kBlank) return parsed.number;
  if (!cell.is_text()) return cell;
  // The word infinity comes after all times as it is.
  if (const std::optional<Instant> infinite = infinite_time(cell)) {
    return *infinite == Instant::max() ? cell : Value::of_real(-std::numeric_limits<double>::infinity());
  }
  if (parsed.outcome == Outcome::kNoDigits) return is_blank_time(cell, term.times) ? Value{} : cell;
  if (const std::optional<Value> time = time_value(cell, term.times)) return *time;
  if (const std::optional<Value> place = beside_year(trim(cell.bytes()))) return *place;
  if (const std::string advice = missing_options(cell, term); !advice.empty()) {
    throw Error(std::string(term.option) + ": " + term.name + " holds " + describe(cell) +
                ", whose place is unclear; " + advice);
  }
  return cell;
}

int compare(Row a, Row b, std::span<const SortTerm> terms) {
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const int order = compare(sort_value(a[i], terms[i]), sort_value(b[i], terms[i]), terms[i].collation);
    if (order != 0) return terms[i].descending ? -order : order;
  }
  return 0;
}

}  // namespace almanac
