#include "lookup/comparisons.h"

#include <algorithm>
#include <array>

#include "engine/catalog/catalog.h"
#include "values/text.h"

namespace almanac {
namespace {

std::optional<Comparison> comparison_written(const Token& token) {
  using enum Comparison;
  constexpr std::array<std::pair<std::string_view, Comparison>, 8> kSymbols{{{"=", kEqual},
                                                                             {"==", kEqual},
                                                                             {"<>", kNotEqual},
                                                                             {"!=", kNotEqual},
                                                                             {"<", kLess},
                                                                             {"<=", kLessOrEqual},
                                                                             {">", kGreater},
                                                                             {">=", kGreaterOrEqual}}};
  for (const auto& [symbol, comparison] : kSymbols) {
    if (token.is(symbol)) return comparison;
  }
  return std::nullopt;
}

// The column in `name` or in `owner.name`.
std::optional<std::string> column_written(Tokens tokens, const Input& owner) {
  const bool is_qualified = tokens.size() == 3 && tokens[1].is(".") && same_name(tokens[0].unquoted(), owner.name());
  if ((tokens.size() != 1 && !is_qualified) || tokens.back().kind == Token::Kind::kSymbol) return std::nullopt;
  return tokens.back().unquoted();
}

std::optional<OwnedValue> literal_written(Tokens tokens) {
  if (tokens.size() == 1 && tokens[0].kind == Token::Kind::kString) {
    return OwnedValue(Value::of_text(tokens[0].unquoted()));
  }
  if (tokens.size() == 1 && (tokens[0].is("true") || tokens[0].is("false"))) {
    return OwnedValue(Value::of_integer(tokens[0].is("true") ? 1 : 0));
  }
  const Value number = with_numeric_affinity(Value::of_text(source_of(tokens)));
  return number.is_number() ? std::optional(OwnedValue(number)) : std::nullopt;
}

LookupComparison comparison_in(const Option& item, Input& table, const LookupOperands& operands) {
  const std::vector<Token> all = item.tokens();
  if (all.size() == 1) return {table.column(item), Comparison::kEqual, operands.find(item.text(), item.name())};
  const auto symbol = std::ranges::find_if(all, [](const Token& t) { return comparison_written(t).has_value(); });
  if (symbol != all.end() && symbol + 1 != all.end()) {
    const Tokens right(symbol + 1, all.end());
    const std::optional<std::string> column = column_written({all.begin(), symbol}, table);
    const std::optional<OwnedValue> literal = literal_written(right);
    const std::optional<std::string> other = column_written(right, operands.input());
    if (column && (literal || other)) {
      LookupComparison found{table.column(*column, item.name()), *comparison_written(*symbol)};
      if (literal) found.literal = *literal;
      found.is_flag = literal && (right[0].is("true") || right[0].is("false"));
      if (!literal) found.operand = operands.find(*other, item.name());
      return found;
    }
  }
  item.fail(
      "is not a comparison; write a column of the table, then =, <>, <, <=, > or >=, then an input column or a value");
}

// A companion view knows a column by the name that it had at CREATE.
std::size_t column_now_named(Input& input, const std::string& name) {
  for (std::size_t column = 0; column < input.size(); ++column) {
    if (!input.is_computed(column) && same_name(input.source_name(column), name)) {
      return input.column(input[column].name, "on");
    }
  }
  throw Error("the foreign key is now on " + name + ", which this table does not read; drop it and create it again");
}

}  // namespace

std::size_t LookupOperands::find(std::string_view name, std::string_view option) const {
  const std::optional<std::size_t> earlier = field(name);
  return earlier ? *earlier : input_.column(name, option);
}

std::optional<std::size_t> LookupOperands::field(std::string_view name) const {
  for (std::size_t column = first_field_; column < schema_.columns.size(); ++column) {
    if (same_name(schema_.columns[column].name, name)) return column;
  }
  return std::nullopt;
}

std::vector<LookupComparison> written_comparisons(const Option& on, Input& table, const LookupOperands& operands) {
  std::vector<LookupComparison> comparisons;
  if (on.is_quoted()) {
    for (const std::size_t column : table.columns(&on)) {
      comparisons.push_back({column, Comparison::kEqual, operands.find(table[column].name, on.name())});
    }
    return comparisons;
  }
  for (const Option& item : on.items()) comparisons.push_back(comparison_in(item, table, operands));
  return comparisons;
}

std::vector<LookupComparison> foreign_key_comparisons(sqlite::Database db, Input& table, Input& input) {
  std::vector<catalog::ColumnPairs> keys;
  if (table.origin() && input.origin()) {
    keys = catalog::foreign_keys(db, *input.origin(), *table.origin());
    // A table that refers to itself is looked up from child to parent.
    if (!same_name(table.origin()->name, input.origin()->name)) {
      for (catalog::ColumnPairs& key : catalog::foreign_keys(db, *table.origin(), *input.origin())) {
        for (auto& pair : key) std::swap(pair.first, pair.second);
        keys.push_back(std::move(key));
      }
    }
  }
  if (keys.size() != 1) {
    throw Error(std::string(keys.empty() ? "no foreign key links" : "several foreign keys link") + " the input and " +
                (table.name().empty() ? "the query" : table.name()) + "; say which columns match with on=(id = ...)");
  }
  std::vector<LookupComparison> comparisons;
  for (const auto& [in_input, in_table] : keys[0]) {
    comparisons.push_back({column_now_named(table, in_table), Comparison::kEqual, column_now_named(input, in_input)});
  }
  return comparisons;
}

}  // namespace almanac
