// The options of derive_series that hold SQL: value, where, start_date and end_date.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "derive/expression.h"
#include "engine/bind/bind_context.h"

namespace almanac::derive {

struct SeriesExpressions {
  std::vector<std::string> names;    // of the values
  std::vector<std::size_t> columns;  // of the input, that they name
  bool reads_tables = false;
  ValueProgram values;
  std::optional<DateExpression> start;
  std::optional<DateExpression> end;

  // Is there a value that is more than one measure?
  bool has_sql_values() const {
    return std::ranges::any_of(values.expressions, [](const ValueExpression& value) { return !value.measure; });
  }
  // Can the order of readings change a value, other than through a measure?
  bool minds_order() const { return has_sql_values(); }
  // In one spelling; empty without the option.
  std::string end_date() const { return end ? end->sql : ""; }
  // Throws if a formula compares a column under an application's collation.
  void check_collations(const Input& input) const;
  // The suffixes of the views that hold them.
  std::vector<std::string> views() const;
  bool has_view(std::string_view suffix) const { return std::ranges::count(views(), suffix) > 0; }
};

// Also fills in the measures, the values and `filters` of the rules.
SeriesExpressions parse_expressions(BindContext& context, const Options& options, Input& input,
                                    std::size_t value_column, ValueRules& rules);

}  // namespace almanac::derive
