#include "engine/bind/bind_context.h"

#include "engine/bind/front_end.h"
#include "engine/bind/input_binder.h"
#include "engine/core/family.h"
#include "engine/core/operator_names.h"
#include "values/text.h"

namespace almanac {

Settings settings_of(const Options& options) {
  const auto rows = [&](std::string_view name, std::int64_t fallback) {
    return options.integer(name, 0, INT64_MAX, fallback);
  };
  return {.strictness = options.choice(
              "checks",
              {{"normal", Strictness::kNormal}, {"strict", Strictness::kStrict}, {"lenient", Strictness::kLenient}},
              Strictness::kNormal),
          .warn_limit = rows("warn_limit", 1),
          .trace_before = rows("trace_before", 0),
          .trace_after = rows("trace_after", 0),
          .snake_names = options.choice<bool>("column_names", {{"spaced", false}, {"snake", true}}, false)};
}

OptionList common_options() {
  return {{"checks",
           "normal (default), strict (doubtful data is an error too) or lenient (unreadable values are warnings)"},
          {"warn_limit", "How many warnings of each kind and column to list; default 1"},
          {"trace_before", "How many of the rows that enter to record in almanac_trace"},
          {"trace_after", "How many of the rows that leave to record in almanac_trace"},
          {"column_names", "spaced (default) or snake: whether a generated name is \"YTD amount\" or ytd_amount"}};
}

const Module& driver_module(const Connection& connection) { return module_of(connection, {"timeseries", "", ""}); }

BindContext::BindContext(Connection& connection, const Identity& identity, const Options& options, Mode mode)
    : connection_(connection),
      identity_(identity),
      options_(std::make_shared<const Options>(options)),
      mode_(mode),
      settings_(settings_of(options)) {}

std::shared_ptr<Operator> BindContext::build(Connection& connection, const Module& module, const Identity& identity,
                                             std::string_view options, Mode mode) {
  return build(connection, identity, Options(options, module.options), mode, module.table);
}

std::shared_ptr<Operator> BindContext::build(Connection& connection, const Identity& identity, const Options& options,
                                             Mode mode,
                                             const std::function<std::unique_ptr<Operator>(BindContext&)>& define) {
  std::shared_ptr<Operator> definition = BindContext(connection, identity, options, mode).complete(define);
  if (mode != Mode::kTransient || definition->inputs().empty() || !connection.activity().outdated) return definition;
  // It reads an operator that SQLite knows by the types of an input that has been made anew.
  if (connection.db().is_writing())
    throw Error(
        "an input has been made anew with other types; query any operator by itself, and run the statement again");
  connection.forget_declarations();
  return build(connection, identity, options, mode, define);
}

std::shared_ptr<Operator> BindContext::build(Connection& connection, const Module& module, const Identity& identity,
                                             const FrontEnd& front_end, Mode mode) {
  BindContext context(connection, identity, Options(front_end.options, module.options), mode);
  context.supply_ = front_end.input;
  return context.complete(module.table);
}

std::shared_ptr<Operator> BindContext::complete(const std::function<std::unique_ptr<Operator>(BindContext&)>& define) {
  std::shared_ptr<Operator> definition;
  try {
    definition = define(*this);
  } catch (const Error&) {
    // Options that were written for a front end make no sense without it.
    if (!inputs_.empty() && inputs_[0]->missing() && inputs_[0]->size() == 0) throw Error(inputs_[0]->problem());
    throw;
  }
  check_names(definition->schema());
  definition->complete(finish());
  return definition;
}

bool BindContext::look_through_input() {
  const std::vector<Option> sources = options_->all("input");
  if (supply_ || sources.size() != 1 || sources[0].is_record()) return false;
  looked_at_ = &input(sources[0]);
  const std::optional<Origin>& origin = looked_at_->origin();
  const std::optional<Identity> table = origin ? front_end_named(connection_, *origin) : std::nullopt;
  if (!table) return false;
  // Its view lists no column, so that a new definition of the front end may lose any.
  InputState without_columns = std::exchange(looked_at_, nullptr)->state();
  without_columns.slots.clear();
  inputs_.back() = std::make_unique<Input>(std::move(without_columns));
  const std::shared_ptr<Operator> source = connection_.find(*table);
  const OptionList& declared = module_of(connection_, identity_).options;
  FrontEnd front_end = dynamic_cast<const FrontEndOperator&>(*source).front_end_for(*options_, declared, source);
  options_ = std::make_shared<const Options>(front_end.options, driver_module(connection_).options);
  settings_ = settings_of(*options_);
  supply_ = std::move(front_end.input);
  return true;
}

OperatorBinding BindContext::finish() {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = *inputs_[i];
    if (settings_.trace_before > 0) input.all_columns();
    InputState state = input.state();
    InputBinder binder(connection_, identity_, i, state);
    if (mode_ == Mode::kTrial) binder.write_companion();
    if (mode_ == Mode::kStored) binder.finish_stored();
    if (mode_ == Mode::kTransient) binder.finish_transient();
    input.settle(state);
  }
  return {identity_, settings_, &connection_, std::move(inputs_), std::move(stored_), options_};
}

Input& BindContext::input(const Option& source) {
  if (looked_at_ != nullptr) return *std::exchange(looked_at_, nullptr);
  if (std::optional<InputState> supplied = supply_ ? supply_(source) : std::nullopt)
    return *stored_.emplace_back(std::make_unique<Input>(std::move(*supplied)));
  InputState state;
  state.written = {source};
  InputBinder binder(connection_, identity_, inputs_.size(), state);
  if (mode_ == Mode::kTrial) binder.try_source(source);
  if (mode_ == Mode::kStored) binder.read_companion(source);
  if (mode_ == Mode::kTransient) binder.use_source(source);
  return *inputs_.emplace_back(std::make_unique<Input>(std::move(state)));
}

Input& BindContext::stored(std::string_view suffix, std::vector<Column> columns, std::string order) {
  InputState state;
  state.name = identity_.companion(suffix);
  state.relation = {
      .kind = Relation::Kind::kKeyedTable, .from = identity_.companion_sql(suffix), .input_order = std::move(order)};
  for (Column& column : columns) {
    state.relation.columns.push_back(quote(column.name));
    std::string name = column.name;
    state.slots.push_back({.column = std::move(column), .source_name = std::move(name)});
  }
  return *stored_.emplace_back(std::make_unique<Input>(std::move(state)));
}

std::string BindContext::generated(std::string_view name) const {
  return settings_.snake_names ? snake_case(name) : std::string(name);
}

}  // namespace almanac
