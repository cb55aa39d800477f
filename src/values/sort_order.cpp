#include "values/sort_order.h"

#include "values/error.h"
#include "values/time_parser.h"

namespace almanac {
namespace {

// The option that would read text that is, so far, neither a number nor a time.
std::string missing_option(Value text, const SortTerm& term) {
  for (const char mark : {'.', ','}) {
    if (term.numbers.decimal_mark == 0 && parse_number(text, {.decimal_mark = mark}).outcome == Outcome::kOk) {
      return number_advice(text, term.numbers);
    }
  }
  for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
    if (parse_time(text, {order}).outcome == Outcome::kOk) return time_advice(text, term.times);
  }
  return {};
}

}  // namespace

Value sort_value(Value cell, const SortTerm& term) {
  if (!cell.is_text() && term.numbers.missing_values.empty()) return cell;
  const ParsedNumber parsed = parse_number(cell, term.numbers);
  if (parsed.outcome == Outcome::kOk || parsed.outcome == Outcome::kBlank) return parsed.number;
  if (parsed.outcome == Outcome::kNoDigits || !cell.is_text()) return cell;
  if (const ParsedTime time = parse_time(cell, term.times, Months::kAllowed); time.outcome == Outcome::kOk) {
    if (term.times.encoding == TimeEncoding::kText)
      return Value::of_integer(time.time.instant.time_since_epoch().count());
    return TimeWriter().write(time.time.instant, time.time.precision, term.times.encoding);
  }
  if (const std::string advice = missing_option(cell, term); !advice.empty()) {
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
