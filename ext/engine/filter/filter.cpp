// SQLite hands over a constraint's value but not its affinity. If the other side of `k = x` is a numeric column, text
// in k such as '007' is compared as a number; if it is a literal, it is not. The conditions below hold in both cases.
#include "engine/filter/filter.h"

#include <algorithm>

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::size_t kLongestList = 900;

// Text that reads as a number starts with a character below this one.
constexpr std::string_view kAboveNumerals = "':'";

std::string parameter(Value value, std::vector<Value>& parameters) {
  parameters.push_back(value);
  return "?" + std::to_string(parameters.size());
}

std::string equality(const Filter& filter, const Column& column, const std::string& term,
                     std::vector<Value>& parameters) {
  std::vector<std::string> all;
  std::vector<std::string> numbers;
  for (const OwnedValue& value : filter.values) {
    all.push_back(parameter(value.get(), parameters));
    if (value.get().is_number()) numbers.push_back(all.back());
  }
  std::string plain = filter.comparison == Comparison::kIs ? term + " IS " + all[0] : term + " IN (" + join(all) + ")";
  if (numbers.empty() || column.affinity() == Affinity::kNumeric) return plain;
  const std::string numerals = term + " >= '' AND " + term + " < " + std::string(kAboveNumerals);
  std::string either =
      "(" + plain + " OR " + numerals + " AND CAST(" + term + " AS NUMERIC) IN (" + join(numbers) + "))";
  if (!std::ranges::all_of(filter.values, &Value::is_integer, &OwnedValue::get)) return either;
  // An index serves the OR, but an input that is another operator is told only of a plain condition. After an = in
  // its place, SQLite would take 1 and '1' for one value, and not sort them.
  return either + " AND " + term + " IN (SELECT CAST(column1 AS NUMERIC) FROM (VALUES (" + join(numbers, "), (") +
         ")))";
}

std::string range(const Filter& filter, const Column& column, const std::string& term, std::vector<Value>& parameters) {
  const Value value = filter.values[0].get();
  if (column.affinity() == Affinity::kText && value.is_number()) return {};
  const bool upper = filter.comparison == Comparison::kLess || filter.comparison == Comparison::kLessOrEqual;
  const bool strict = filter.comparison == Comparison::kLess || filter.comparison == Comparison::kGreater;
  std::string plain = term + (upper ? " <" : " >") + (strict ? " " : "= ") + parameter(value, parameters);
  // As numbers, numerals lie below every text, and possibly below a number.
  if (!upper || column.affinity() == Affinity::kNumeric || (filter.constant && value.is_text())) return plain;
  return "(" + plain + " OR " + term + " >= '' AND " + term + " < " + std::string(kAboveNumerals) + ")";
}

}  // namespace

bool is_equality(Comparison comparison) { return comparison <= Comparison::kIs; }

std::string input_condition(const Filter& filter, const Column& column, const std::string& expression,
                            std::vector<Value>& parameters) {
  const std::string term = expression + " COLLATE " + std::string(keyword(column.collation));
  const bool same_collation = filter.collation == column.collation;
  if (!is_equality(filter.comparison)) return same_collation ? range(filter, column, term, parameters) : "";
  if (!same_collation && filter.collation != Collation::kBinary) return {};
  if (parameters.size() + filter.values.size() > kLongestList) return {};
  // Newer releases use no index for an OR that names a collation, and numerals need none.
  const bool seeks_numerals = column.affinity() != Affinity::kNumeric && column.foreign_collation.empty() &&
                              std::ranges::all_of(filter.values, &Value::is_integer, &OwnedValue::get);
  return equality(filter, column, seeks_numerals ? expression : term, parameters);
}

}  // namespace almanac
