#include "derive/sql_formulas.h"

#include <algorithm>
#include <utility>

#include "derive/readings_table.h"
#include "derive/series_id.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

std::string value_query(const SeriesDefinition& definition, std::span<const ValueExpression> values) {
  std::vector<std::string> results;
  for (const ValueExpression& value : values) {
    if (!value.measure) results.push_back(value.sql + " AS value" + std::to_string(results.size() + 1));
  }
  return "SELECT " + join(results) + from_readings(definition) + " WHERE true";  // which release 0.1 did not write
}

std::string operands_query(const SeriesDefinition& definition) {
  std::string cases;
  for (std::size_t i = 0; i < definition.expressions.values.queries.size(); ++i) {
    cases += " WHEN " + std::to_string(i) + " THEN (" + definition.expressions.values.queries[i] + ")";
  }
  return "SELECT CASE " + ViewArguments::sql(0) + cases + " END AS operand" + from_readings(definition);
}

// Only an aggregate query gives a row for no readings.
bool is_aggregate(sqlite::Statement& query) {
  const VisibleReadings nothing(Row{});
  return Resetting(query)->step();
}

// Makes the view, and returns what examine() says of it.
template <class Examine>
auto create_view(const SeriesTable& table, const char* suffix, const std::string& option, const std::string& query,
                 const Examine& examine) {
  try {
    table.db().execute("CREATE VIEW " + table.identity().companion_sql(suffix) + " AS " + query);
    sqlite::Statement view = table.open_view(suffix);
    return examine(view);
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    throw Error(option + ": " + failure.what() + "; correct the expression");
  }
}

void accept(sqlite::Statement& /*view*/) {}

void check_value(const SeriesTable& table, const ValueExpression& value, const std::string& option) {
  const SeriesDefinition& definition = table.definition();
  const bool aggregates = create_view(table, "value", option, value_query(definition, {&value, 1}), is_aggregate);
  table.db().execute("DROP VIEW " + table.identity().companion_sql("value"));
  const bool has_bare_reading = std::ranges::any_of(value.bare_names, [&](const std::string& name) {
    return same_name(name, (*definition.input)[definition.columns.value].name) || same_name(name, kValueAlias) ||
           same_name(name, kTimeAlias);
  });
  if (aggregates || value.aggregates_columns || (value.has_measures && !has_bare_reading)) return;
  throw Error(option + " is not an aggregate of the window's readings; put ? inside one, as in avg(?)");
}

void create_value_views(const SeriesTable& table) {
  const SeriesDefinition& definition = table.definition();
  const ValueProgram& values = definition.expressions.values;
  for (std::size_t i = 0; i < values.expressions.size(); ++i) {
    if (values.expressions[i].measure) continue;
    check_value(table, values.expressions[i],
                values.expressions.size() > 1 ? "value." + definition.value_names[i] : "value");
  }
  const std::string option = values.where ? "value or where" : "value";
  if (definition.expressions.has_sql_values())
    create_view(table, "value", "value", value_query(definition, values.expressions), accept);
  if (!values.queries.empty() && create_view(table, "operands", option, operands_query(definition), is_aggregate)) {
    throw Error(
        option +
        ": a subquery aggregates ? or d.<column> where one reading is meant; aggregate the columns of its own table");
  }
  const std::string problem = sqlite::problem_of([&] {
    for (NodeId node = 0; node < values.formulas.size(); ++node) {
      if (values.formulas[node].kind != FormulaNode::Kind::kSql) continue;
      for (const Token& token : tokenize(values.formulas[node].text)) {
        if (token.kind == Token::Kind::kIdentifier)
          SqlFunction(table.db(), table.identity().schema, token.unquoted()).require_scalar();
      }
      table.db().prepare("SELECT " + values.formulas[node].text);
    }
  });
  if (!problem.empty()) throw Error(option + ": " + problem);
}

}  // namespace

void SqlFormulas::create(const SeriesTable& table) {
  const SeriesDefinition& definition = table.definition();
  definition.expressions.check_collations(*definition.input);
  create_value_views(table);
  if (definition.expressions.has_view("start"))
    create_view(table, "start", "start_date", "SELECT " + definition.expressions.start.value().sql, accept);
  if (definition.expressions.has_view("end"))
    create_view(table, "end", "end_date", "SELECT " + definition.expressions.end.value().sql, accept);
}

SeriesPointer SqlFormulas::upgraded(SeriesPointer table) {
  const SeriesDefinition& definition = table->definition();
  const ValueProgram& values = definition.expressions.values;
  if (!values.first_release || !values.leaves_aggregates || values.calls_namesakes || definition.reads_other_tables ||
      definition.columns.others.empty() || definition.input->missing()) {
    return table;
  }
  table->check_storage();
  table->db().execute("DROP VIEW " + table->view_sql("value"));
  SeriesPointer rebuilt = find_series(table->connection(), table->identity());
  create_value_views(*rebuilt);
  return rebuilt;
}

SqlFormulas::SqlFormulas(const SeriesTable& table, ExecutionContext& context, bool reports)
    : table_(table), definition_(table.definition()), readings_(table, context, reports) {}

DateRule SqlFormulas::rule(const DateExpression& expression, const char* suffix, sqlite::Statement& statement) {
  if (expression.shift) return {.shift = *expression.shift};
  return {.evaluate = [this, suffix, &statement](Instant time) {
    if (!statement) statement = table_.open_view(suffix);
    TimeWriter writer;
    const Value argument = Value::of_text(writer.timestamp(time));
    const ViewArguments shown({&argument, 1});
    const Resetting row(statement);
    const Value result = row->step() ? row->column(0) : Value{};
    const ParsedTime parsed = parse_time(result, definition_.plain_times());
    if (parsed.outcome == Outcome::kOk) return parsed.time.instant;
    throw Error(std::string(suffix) + "_date gives " + describe(result) + " for " + describe(argument) +
                ", which is no time; make it give one, as DATEADD does");
  }};
}

WindowSequence SqlFormulas::windows(const TimeZone& zone) {
  return {BoundaryGrid(definition_.frequency, zone, definition_.wall_clock), definition_.edges,
          definition_.expressions.end ? rule(*definition_.expressions.end, "end", end_) : DateRule{},
          definition_.expressions.start ? std::optional(rule(*definition_.expressions.start, "start", start_))
                                        : std::nullopt};
}

void SqlFormulas::evaluate(const MeasuredWindow& window, std::span<OwnedValue> values) {
  measures_.assign(window.measures.begin(), window.measures.end());
  for (std::size_t i = 0; i < measures_.size(); ++i) {
    if (measures_[i].is_text() &&
        definition_.rules.measures[i].call.function->key == AggregateFunction::Key::kOrderBy) {
      measures_[i] = number_unless_code(measures_[i], definition_.numbers);  // as first_by_time does
    }
  }
  const std::vector<ValueExpression>& expressions = definition_.expressions.values.expressions;
  std::size_t left = values.size();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<std::size_t> measure = expressions[i].measure;
    if (!measure) continue;
    values[i].assign(measures_[*measure]);
    --left;
  }
  if (left == 0) return;
  if (!value_) {
    value_ = table_.open_view("value");
    aggregates_ = is_aggregate(value_);
  }
  // SQL that only combines measures and columns needs exactly one row to work on, whatever the window holds.
  const TimedReading blank(Instant{}, {});
  const Readings one = window.readings.empty() ? Readings(&blank, 1) : window.readings.first(1);
  // Starting the statement anew costs more than most expressions do, but a subquery may keep its answer until then.
  const bool goes_on = !aggregates_ && definition_.expressions.values.is_scalar;
  const VisibleReadings shown(measures_, aggregates_ ? window.readings : one, others_,
                              window.readings.empty() ? 0 : definition_.columns.others.size(), goes_on);
  if (!value_.step() || static_cast<std::size_t>(value_.columns()) != left) {
    throw Damaged("the view " + table_.identity().companion("value") + " does not give the values");
  }
  int column = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!expressions[i].measure) values[i].assign(value_.column(column++));
  }
  if (!goes_on) value_.reset();
}

}  // namespace almanac::derive
