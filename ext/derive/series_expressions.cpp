#include "derive/series_expressions.h"

#include "engine/aggregation/measure_set.h"
#include "engine/bind/catalog.h"

namespace almanac::derive {
namespace {

// What parse() makes of the option's text. Its errors name the option.
template <class Parse>
auto read_sql(const Option& option, const Parse& parse) {
  const std::string text = option.text();
  try {
    return parse(text);
  } catch (const Error& error) {
    option.fail(error.what());
  }
}

struct ExpressionsParser {
  // The view says whether release 0.1 made it.
  bool has_first_release_view() const {
    const Identity& identity = context_.identity();
    return context_.mode() == BindContext::Mode::kStored &&
           catalog::definition(context_.connection().db(), identity.schema, "view", identity.companion("value"))
               .ends_with("FROM derive_series_readings) AS d");
  }

  std::optional<FormulaNode> other_column(const std::string& name, bool qualified) {
    std::vector<std::size_t>& others = made_.columns;
    const std::optional<std::size_t> column = qualified ? input_.column(name, "d." + name) : input_.find(name);
    if (!column) return std::nullopt;
    const auto position = static_cast<std::size_t>(std::ranges::find(others, *column) - others.begin());
    if (position == kMostOtherColumns) throw Error("passes the limit of 64 input columns; use fewer");
    if (position == others.size()) others.push_back(*column);
    return column_slot(kFirstColumnSlot + position, input_[*column]);
  }

  void parse() {
    if (const Option* start = options_.find("start_date")) made_.start = read_sql(*start, rewrite_date);
    if (const Option* end = options_.find("end_date")) made_.end = read_sql(*end, rewrite_date);
    made_.values.first_release = has_first_release_view();
    ValueCompiler compiler(made_.values, rules_.measures,
                           [&](const std::string& name, bool qualified) { return other_column(name, qualified); });
    const auto add_value = [&](const std::string& name, const Option& expression) {
      made_.names.push_back(name);
      read_sql(expression, [&](std::string_view sql) { compiler.add_value(sql); });
      const ValueExpression& added = made_.values.expressions.back();
      rules_.values.push_back({.weighted = added.weighted, .is_count = added.is_count});
      made_.reads_tables |= reads_tables(expression.text());
    };
    const Option& value = options_.required("value");
    if (value.is_record()) {
      for (const auto& [name, expression] : value.pairs()) add_value(name, expression);
    } else {
      add_value(input_[value_column_].name, value);
    }
    if (const Option* where = options_.find("where"))
      read_sql(*where, [&](std::string_view sql) { compiler.set_where(sql); });
    rules_.filters = options_.has("where");
    for (const char* name : {"where", "start_date", "end_date"}) {
      made_.reads_tables |= reads_tables(options_.text(name, ""));
    }
  }

  BindContext& context_;
  const Options& options_;
  Input& input_;
  std::size_t value_column_;
  ValueRules& rules_;
  SeriesExpressions made_ = {};
};

}  // namespace

void SeriesExpressions::check_collations(const Input& input) const {
  for (const std::size_t slot : values.compared) input.collation(columns[slot - kFirstColumnSlot]);
}

std::vector<std::string> SeriesExpressions::views() const {
  std::vector<std::string> suffixes;
  if (has_sql_values()) suffixes.emplace_back("value");
  if (!values.queries.empty()) suffixes.emplace_back("operands");
  if (start && !start->shift) suffixes.emplace_back("start");
  if (end && !end->shift) suffixes.emplace_back("end");
  return suffixes;
}

SeriesExpressions parse_expressions(BindContext& context, const Options& options, Input& input,
                                    std::size_t value_column, ValueRules& rules) {
  ExpressionsParser parser{context, options, input, value_column, rules};
  parser.parse();
  return std::move(parser.made_);
}

}  // namespace almanac::derive
