#include "derive/binding/series_compilers.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "calendar/date_parts.h"
#include "engine/formulas/sql_calls.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

using Operation = FormulaNode::Kind;

constexpr std::array<std::pair<std::string_view, WindowMeasure::Kind>, 4> kTimeMeasures{
    {{"time_weighted_avg", WindowMeasure::Kind::kWeightedAverage},
     {"integral", WindowMeasure::Kind::kIntegral},
     {"counter_delta", WindowMeasure::Kind::kMeter},
     {"delta", WindowMeasure::Kind::kMeter}}};

bool holds(const Syntax& syntax, const std::function<bool(const Syntax&)>& test) {
  bool found = false;
  syntax.walk([&](const Syntax& part) { return !(found |= test(part)); });
  return found;
}

bool is_name(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::kParameter || (syntax.kind == Syntax::Kind::kName && syntax.name != "*");
}

// Nothing for any other call, and for the SQL aggregate of the same name, whose second argument is its value.
std::optional<WindowMeasure::Kind> time_measure_called(const Syntax& call) {
  const auto found = std::ranges::find(kTimeMeasures, call.name, [](const auto& entry) { return entry.first; });
  if (found == kTimeMeasures.end() || (call.operands.size() > 1 && holds(call.operands[1], is_name)))
    return std::nullopt;
  return found->second;
}

std::string with_reading_named(std::string_view sql) {
  Splicer named(sql);
  for (const Token& token : tokenize(sql)) {
    if (token.is("?")) named.replace(token.text, " d." + std::string(kValueAlias) + " ");
  }
  return named.result();
}

class SeriesCompiler : public OptionCompiler {
 public:
  SeriesCompiler(Formulas& formulas, const BindContext& context, SeriesExpressions& made, const Option& option)
      : OptionCompiler(formulas, context), made_(made), option_(option) {}

 protected:
  // The column of d.
  virtual std::optional<NodeId> find(const std::string& name) = 0;
  virtual OneRowQuery::Steps steps() const { return OneRowQuery::Steps::kOnce; }
  // For a call in a subquery.
  virtual std::optional<NodeId> window_aggregate(const Syntax& /*call*/) { return std::nullopt; }

  NodeId resolve(const Syntax& name) override {
    if (name.kind == Syntax::Kind::kParameter && name.name.empty()) return find(std::string(kValueAlias)).value();
    if (name.kind == Syntax::Kind::kParameter)
      throw Error("holds a parameter, which nothing can bind; write its value");
    if (!name.qualifier.empty() && !same_name(name.qualifier, "d"))
      throw Error(std::string(name.source) + " is no column of the readings; write ? or d.<column>");
    if (const std::optional<NodeId> found = find(name.name)) return *found;
    made_.reading.input->column(name.name, option_.name());
    throw Error(std::string(name.source) + " belongs to a reading, and only ? stands for the time here; write that");
  }

  // Each token has the operand of its own position, so that a view stays right when the input gains a column.
  NodeId subquery(const Syntax& query) override {
    const bool is_in = query.kind == Syntax::Kind::kInQuery;
    SeriesSubquery made{option_.name(), with_reading_named(is_in ? "IN " + query.name : query.source), steps()};
    const std::vector<Token> tokens = tokenize(made.written);
    std::vector<NodeId> operands(tokens.size(), formulas_.constant({}));
    const auto offer = [&](const std::string& name, std::size_t at, NodeId operand) {
      operands[at] = operand;
      return made.row.offer(name, at, formulas_[operand], foreign_collation(formulas_[operand]));
    };
    if (is_in) made.sought = offer("almanac:sought", 0, compared(query.operands[0])) + " ";
    for (std::size_t at = 1; at < tokens.size(); ++at) {
      if (const std::optional<NodeId> column = column_at(tokens, at)) offer(tokens[at].unquoted(), at, *column);
      if (!made.calls.empty() && at <= made.calls.back().last) continue;
      if (const std::optional<NodeId> result = window_call_at(tokens, at, made.calls)) operands[at] = *result;
    }
    made_.reads_tables |=
        is_in || std::ranges::any_of(tokens, [](const Token& token) { return token.is("select") || token.is("in"); });
    made_.subqueries.push_back(std::move(made));
    return formulas_.add({Operation::kQuery, std::move(operands), made_.subqueries.size() - 1});
  }

  void comparing(const FormulaNode& slot) override {
    if (!slot.is_column) return;
    made_.compared.push_back(made_.reading.input->column(slot.text, option_.name()));
    if (!is_stored()) made_.reading.input->collation(made_.compared.back());
  }

  // The column of d as a slot of the reading. From then on it is among those that are fetched.
  std::optional<FormulaNode> reading_slot(const std::string& name) {
    if (same_name(name, kValueAlias))
      return FormulaNode{.kind = Operation::kSlot, .detail = kValueSlot, .text = "?", .is_number = true};
    if (same_name(name, kTimeAlias)) return utc_slot(kTimeSlot, kTimeAlias);
    const std::optional<std::size_t> column = made_.reading.input->find(name);
    if (!column) return std::nullopt;
    if (std::ranges::count(made_.columns, *column) == 0) made_.columns.push_back(*column);
    return made_.reading.slot_of(*column);
  }

  static FormulaNode utc_slot(std::size_t slot, std::string_view name) {
    return {.kind = Operation::kSlot,
            .detail = slot,
            .text = std::string(name),
            .collation = Collation::kBinary,
            .affinity = Affinity::kText,
            .role = FormulaNode::Role::kUtcTime};
  }

  SeriesExpressions& made_;
  const Option& option_;

 private:
  std::optional<NodeId> column_at(Tokens tokens, std::size_t at) {
    const bool is_word = tokens[at].kind == Token::Kind::kWord || tokens[at].kind == Token::Kind::kIdentifier;
    if (!is_word || (at + 1 < tokens.size() && (tokens[at + 1].is("(") || tokens[at + 1].is(".")))) return std::nullopt;
    if (!tokens[at - 1].is(".")) return find(tokens[at].unquoted());
    if (at < 2 || !same_name(tokens[at - 2].unquoted(), "d")) return std::nullopt;
    return resolve({.kind = Syntax::Kind::kName, .name = tokens[at].unquoted(), .source = tokens[at].text});
  }

  // As in SQL, an aggregate is the window's if it names only columns of d.
  std::optional<NodeId> window_call_at(Tokens tokens, std::size_t at, std::vector<SeriesSubquery::WindowCall>& calls) {
    const std::size_t last = end_of_call(tokens, at);
    if (last == 0 || (last + 1 < tokens.size() && tokens[last + 1].is("over"))) return std::nullopt;
    std::optional<Syntax> call;
    sqlite::problem_of([&] { call = parse_expression(source_of(tokens.subspan(at, last + 1 - at))); });
    const auto is_foreign = [&](const Syntax& name) {
      return is_name(name) && !same_name(name.qualifier, "d") && !(name.qualifier.empty() && find(name.name));
    };
    if (!call || call->kind != Syntax::Kind::kCall || !holds(*call, is_name) || holds(*call, is_foreign))
      return std::nullopt;
    const std::optional<NodeId> result = window_aggregate(*call);
    const auto is_bare = [](const Syntax& name) { return is_name(name) && name.qualifier.empty(); };
    if (result) calls.push_back({at, last, holds(*call, is_bare)});
    return result;
  }

  std::string foreign_collation(const FormulaNode& operand) const {
    Input& input = *made_.reading.input;
    return operand.is_column ? input[input.column(operand.text, option_.name())].foreign_collation : "";
  }
};

class ReadingCompiler final : public SeriesCompiler {
 public:
  ReadingCompiler(const BindContext& context, SeriesExpressions& made, const Option& option)
      : SeriesCompiler(made.reading.formulas, context, made, option) {}

  // Constants and nested calls become part of the SQL, as in a scalar function, so that JSON stays JSON.
  SqlAggregate sql_aggregate(const Syntax& call) {
    std::vector<NodeId> operands;
    const auto list = [&](const std::vector<Syntax>& items) {
      std::vector<std::string> spelled;
      for (const Syntax& item : items) {
        const bool is_term = item.kind == Syntax::Kind::kOrderTerm;
        const Syntax& expression = is_term ? item.operands[0] : item;
        const AggregateFunction* own = is_term ? nullptr : aggregate_called(call);
        const bool is_number = own != nullptr && own->argument == AggregateFunction::Argument::kNumber;
        operands.push_back(is_number                  ? number(expression)
                           : is_term || call.distinct ? compared(expression)
                                                      : argument_of(call.name, spelled.size(), compile(expression)));
        spelled.push_back("?" + collate_clause(formulas_[operands.back()].collation) + (is_term ? item.name : ""));
      }
      return join(spelled);
    };
    std::string pattern = quote(call.name) + (call.distinct ? "(DISTINCT " : "(") + list(call.operands);
    pattern += call.order.empty() ? ")" : " ORDER BY " + list(call.order) + ")";
    const FormulaNode made = formulas_[sql(pattern, operands, false)];
    SqlAggregate aggregate{made.text.substr(1, made.text.size() - 2), made.operands};
    for (const Syntax& filter : call.filter) {
      const NodeId condition = number(filter);
      for (NodeId& argument : aggregate.arguments) argument = formulas_.only_if(condition, argument);
      aggregate.arguments.push_back(condition);
      aggregate.sql += " FILTER (WHERE ?)";
    }
    return aggregate;
  }

 private:
  std::optional<NodeId> find(const std::string& name) override {
    std::optional<FormulaNode> slot = reading_slot(name);
    return slot ? std::optional(formulas_.add(std::move(*slot))) : std::nullopt;
  }
  OneRowQuery::Steps steps() const override { return OneRowQuery::Steps::kRepeats; }

  std::optional<NodeId> aggregate(const Syntax& call) override {
    if (aggregate_called(call) == nullptr && !time_measure_called(call)) return std::nullopt;
    throw Error(call.name + " stands where one reading is meant; derive it first, and read that series as the input");
  }
};

class WindowCompiler final : public SeriesCompiler {
 public:
  WindowCompiler(const BindContext& context, SeriesExpressions& made, const Option& option, std::size_t value_column,
                 std::vector<WindowMeasure>& measures)
      : SeriesCompiler(made.window, context, made, option),
        reading_(context, made, option),
        value_column_(value_column),
        measures_(measures) {}

  NodeId value(const Syntax& syntax) {
    const NodeId node = compile(syntax);
    const auto is_aggregate = [&](std::size_t slot) {
      return made_.window_slots[slot].kind != WindowSlot::Kind::kColumn;
    };
    if (is_stored() || (!has_bare_reading_ && std::ranges::any_of(formulas_.slots_of(node), is_aggregate))) return node;
    throw Error(option_.name() +
                " is not an aggregate of the window's readings; put ? inside one, as in avg(?), and "
                "pick a reading's time with max_by(d.datum_utc_dt, ?)");
  }

 private:
  NodeId slot(WindowSlot::Kind kind, std::size_t position, FormulaNode node) {
    std::vector<WindowSlot>& slots = made_.window_slots;
    node.detail = static_cast<std::size_t>(std::ranges::find(slots, WindowSlot{kind, position}) - slots.begin());
    if (node.detail == slots.size()) slots.push_back({kind, position});
    return formulas_.add(std::move(node));
  }

  std::optional<NodeId> find(const std::string& name) override {
    if (const std::optional<FormulaNode> column = reading_slot(name))
      return slot(WindowSlot::Kind::kColumn, column->detail, *column);
    for (std::size_t i = 0; i < made_.values.size(); ++i) {
      if (same_name(made_.names[i], name)) return computed_once(made_.values[i]);
    }
    return std::nullopt;
  }

  NodeId resolve(const Syntax& name) override {
    const std::optional<FormulaNode> column = reading_slot(name.name.empty() ? std::string(kValueAlias) : name.name);
    const bool is_reading =
        column && (column->detail < kFirstColumnSlot || column->detail == kFirstColumnSlot + value_column_);
    has_bare_reading_ |= is_reading && depth_in_subquery_ == 0;
    return SeriesCompiler::resolve(name);
  }

  NodeId subquery(const Syntax& query) override {
    ++depth_in_subquery_;
    const NodeId node = SeriesCompiler::subquery(query);
    --depth_in_subquery_;
    return node;
  }

  std::optional<NodeId> window_aggregate(const Syntax& call) override { return aggregate(call); }

  std::optional<NodeId> aggregate(const Syntax& call) override {
    if (!is_aggregate(call)) return std::nullopt;
    if (call.windowed) throw Error(call.name + " takes no OVER here; write that in a query around the series");
    if (const std::optional<WindowMeasure::Kind> kind = time_measure_called(call)) return time_measure(*kind, call);
    const AggregateFunction* function = aggregate_called(call);
    const bool is_sqlites = call.distinct && call.name != "count" && function_called(call).is_aggregate();
    return function != nullptr && !is_sqlites ? measure(*function, call) : sql_aggregate(call);
  }

  SqlFunction function_called(const Syntax& call) const {
    return {context_.connection().db(), context_.identity().schema, call.name};
  }

  // A function that the application has yet to register may be an aggregate, unless it is given one.
  bool is_aggregate(const Syntax& call, bool or_unknown = true) const {
    if (call.kind != Syntax::Kind::kCall) return false;
    if (aggregate_called(call) != nullptr || time_measure_called(call)) return true;
    const SqlFunction function = function_called(call);
    if (function.is_scalar() || function.is_aggregate()) return !function.is_scalar();
    return or_unknown && is_stored() && depth_in_subquery_ == 0 &&
           !holds(call, [&](const Syntax& part) { return is_aggregate(part, false); });
  }

  NodeId measure(const AggregateFunction& function, const Syntax& call) {
    if (function.looks_back) throw Error(call.name + " needs all earlier rows; use it in timeseries");
    const Formulas& row = made_.reading.formulas;
    AggregateCall made = compile_call(function, call, reading_);
    // Numbers need no sort keys.
    if (function.key == AggregateFunction::Key::kOrderOfValue && row[made.value].is_number) {
      made.function = find_aggregate(call.name == "min" ? "least_number" : "greatest_number");
      made.key.reset();
    }
    auto known = std::ranges::find_if(measures_, [&](const WindowMeasure& other) { return other.call.is_like(made); });
    if (known == measures_.end()) known = measures_.insert(known, {.call = std::move(made)});
    const FormulaNode result = result_slot(0, known->call, row);
    const NodeId node = slot(WindowSlot::Kind::kMeasure, static_cast<std::size_t>(known - measures_.begin()), result);
    if (function.key != AggregateFunction::Key::kOrderBy || result.is_number) return node;
    return formulas_.add({.kind = Operation::kNumberOrValue,
                          .operands = {node},
                          .detail = FormulaNode::kKeepsCodes,
                          .role = result.role});
  }

  NodeId time_measure(WindowMeasure::Kind kind, const Syntax& call) {
    const bool is_delta = call.name == "delta";
    if (!call.filter.empty() || call.distinct || !call.order.empty()) {
      throw Error(call.name +
                  " follows every reading through time, so it takes no FILTER, DISTINCT or ORDER BY; to count "
                  "only a part, make the rest 0, as in integral(max(?, 0))");
    }
    if (call.operands.empty() || call.operands.size() > (is_delta ? 1U : 2U))
      throw Error(call.name + " takes " + (is_delta ? "one argument" : "one or two arguments") + "; correct the call");
    WindowMeasure measure{.kind = kind, .meter = {.falls = is_delta}};
    if (call.operands.size() > 1) {
      const std::vector<Token> setting = tokenize(call.operands[1].source);
      measure = with_setting(
          measure, Value::of_text(setting.size() == 1 ? setting[0].unquoted() : std::string(source_of(setting))));
    }
    const NodeId followed = reading_.number(call.operands[0]);
    if (made_.reading.formulas[followed].kind != Operation::kSlot) {
      if (measure.meter.dip > 0 || measure.meter.glitches > 0) {
        throw Error(
            "with dip or glitches, counter_delta takes ? itself; compute the meter in the input, and name it as "
            "value_column");
      }
      measure.expression = followed;
      measure.call.settings.label = call.source;
    }
    measures_.push_back(std::move(measure));
    return slot(WindowSlot::Kind::kMeasure, measures_.size() - 1, {.kind = Operation::kSlot, .is_number = true});
  }

  NodeId sql_aggregate(const Syntax& call) {
    made_.sql_aggregates.push_back(reading_.sql_aggregate(call));
    if (!is_stored()) {
      function_called(call).require_rights();
      context_.connection().db().prepare("SELECT " + made_.sql_aggregates.back().sql);
    }
    const NodeId node = slot(WindowSlot::Kind::kSqlAggregate, made_.sql_aggregates.size() - 1,
                             {.kind = Operation::kSlot, .text = std::string(call.source)});
    return call.name.starts_with("json_group_") ? sql(quote("json") + "(?)", {node}, false) : node;
  }

  ReadingCompiler reading_;
  std::size_t value_column_;
  std::vector<WindowMeasure>& measures_;
  bool has_bare_reading_ = false;
  int depth_in_subquery_ = 0;
};

// Whole numbers divide as in T-SQL here, since DATEDIFF(mi, 0, ?) / 15 * 15 is how a time is rounded down there.
class DateCompiler final : public SeriesCompiler {
 public:
  DateCompiler(const BindContext& context, SeriesExpressions& made, const Option& option)
      : SeriesCompiler(made.dates, context, made, option) {
    divides_as_sql_ = true;
  }

 private:
  std::optional<NodeId> find(const std::string& name) override {
    return same_name(name, kValueAlias) ? std::optional(formulas_.add(utc_slot(0, "?"))) : std::nullopt;
  }
};

std::optional<Duration> fixed_shift(const Syntax& date) {
  if (date.kind == Syntax::Kind::kParameter) return Duration::zero();
  if (!date.is(Syntax::Kind::kCall, "dateadd") || date.operands.size() != 3 ||
      date.operands[2].kind != Syntax::Kind::kParameter)
    return std::nullopt;
  const Syntax& count = date.operands[1];
  const bool is_negative = count.is(Syntax::Kind::kOperator, "-") && count.operands.size() == 1;
  const Value size = (is_negative ? count.operands[0] : count).literal.get();
  const Value name = date.operands[0].literal.get();
  const std::optional<CalendarDuration> part = name.is_text() ? find_date_part(name.bytes()) : std::nullopt;
  if (!part || part->months != 0 || !size.is_number()) return std::nullopt;
  return date_add(*part, is_negative ? -size.number() : size.number(), Instant{}) - Instant{};
}

// Stands NULL in for SQL that an earlier release took and this one does not, so that the series still opens.
NodeId compile_or_note(const BindContext& context, const Option& option, SeriesExpressions& made, Formulas& formulas,
                       const std::function<NodeId(const Syntax&)>& compile) {
  if (context.mode() != BindContext::Mode::kStored) return compile_option(option, compile);
  NodeId node = formulas.constant({});
  const std::string problem = sqlite::problem_of([&] { node = compile_option(option, compile); });
  if (!problem.empty()) made.problem = problem + ", with almanac_redefine";
  return node;
}

std::optional<DateExpression> parse_date(const BindContext& context, const Option* option, SeriesExpressions& made) {
  if (option == nullptr) return std::nullopt;
  DateExpression date{option->name(), option->text()};
  date.formula = compile_or_note(context, *option, made, made.dates, [&](const Syntax& syntax) {
    date.shift = fixed_shift(syntax);
    return DateCompiler(context, made, *option).compile(syntax);
  });
  return date;
}

bool goes_by_zone(const Formulas& formulas) {
  for (NodeId node = 0; node < formulas.size(); ++node) {
    if (formulas[node].goes_by_zone()) return true;
  }
  return false;
}

}  // namespace

SeriesExpressions parse_expressions(const BindContext& context, const Options& options, RowFormulas reading,
                                    NamedColumns named, ValueRules& rules) {
  SeriesExpressions made{std::move(reading)};
  made.reading.first_column_slot = kFirstColumnSlot;
  const auto add_value = [&](const std::string& name, const Option& option) {
    ValueRule& rule = rules.values.emplace_back();
    const NodeId value = compile_or_note(context, option, made, made.window, [&](const Syntax& syntax) {
      rule.is_count = syntax.is(Syntax::Kind::kCall, "count");
      return WindowCompiler(context, made, option, named.value, rules.measures).value(syntax);
    });
    for (const std::size_t slot : made.window.slots_of(value)) {
      const auto [kind, position] = made.window_slots[slot];
      rule.weighted |= kind == WindowSlot::Kind::kMeasure && rules.measures[position].is_weighted();
    }
    made.names.push_back(name);
    made.values.push_back(value);
  };
  const Option& value = options.required("value");
  if (value.is_record()) {
    for (const auto& [name, option] : value.pairs()) add_value(name, option);
  } else {
    add_value((*made.reading.input)[named.value].name, value);
  }
  if (const Option* where = options.find("where")) {
    made.where = compile_or_note(context, *where, made, made.reading.formulas, [&](const Syntax& syntax) {
      return ReadingCompiler(context, made, *where).number(syntax);
    });
  }
  rules.filters = made.where.has_value();
  made.start = parse_date(context, options.find("start_date"), made);
  made.end = parse_date(context, options.find("end_date"), made);
  if (named.zone && (goes_by_zone(made.reading.formulas) || goes_by_zone(made.window))) {
    made.zone = static_cast<std::size_t>(std::ranges::find(made.columns, *named.zone) - made.columns.begin());
    if (made.zone == made.columns.size()) made.columns.push_back(*named.zone);
  }
  return made;
}

}  // namespace almanac::derive
