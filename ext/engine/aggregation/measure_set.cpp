#include "engine/aggregation/measure_set.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/aggregation/similar_labels.h"
#include "engine/columns/ordering.h"
#include "options/formats.h"

namespace almanac {
namespace {

bool is_offered(const AggregateFunction& function, Timing timing) {
  return !function.option.name.empty() && (!function.timed || timing == Timing::kTimed);
}

std::vector<MeasuredInput> only_input(const Options& options, Input& input, std::vector<std::size_t> time_columns,
                                      const TimeFormat& times) {
  std::vector<MeasuredInput> inputs;
  inputs.push_back({RowFormulas{&input, number_format(options), times, std::move(time_columns), input.name()}});
  return inputs;
}

std::vector<Column> columns_at(const Input& input, const std::vector<std::size_t>& positions) {
  Schema schema;
  for (const std::size_t column : positions) schema.pass_through(input, column);
  return schema.columns;
}

// Those that a call counts, and those of the keys by which it tells things apart.
void merge_labels_in(AggregateCall& call) {
  using enum AggregateFunction::Key;
  if (call.function->argument == AggregateFunction::Argument::kComparedValue)
    call.settings.collation = Collation::kLabel;
  if (call.function->key == kIdentity || call.function->key == kIdentityInGroup) call.key_collation = Collation::kLabel;
}

}  // namespace

OptionList measure_options(Timing timing) {
  OptionList options{
      {"measures", "Named SQL over aggregates, as in (revenue='sum(qty * price)', basket='revenue / count(*)')"}};
  for (const AggregateFunction* function : aggregate_functions()) {
    if (is_offered(*function, timing)) options.push_back({function->option.name, function->option.help});
  }
  return options +
         OptionList{
             {"order_by", "What first and last go by, as in (day desc, id); default: the input's order"},
             {"where", "Only the input rows for which this SQL is true count"},
             {"parameters", "Names with defaults, as in (via=NULL), that a query may bind; write :via to use one"},
             merge_labels_option()};
}

MeasureSet::MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions)
    : MeasureSet(context, input, dimensions, {}, time_format(context.options())) {}

MeasureSet::MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions,
                       std::vector<std::size_t> time_columns, const TimeFormat& times)
    : MeasureSet(context, only_input(context.options(), input, std::move(time_columns), times),
                 columns_at(input, dimensions), Timing::kUntimed) {}

MeasureSet::MeasureSet(BindContext& context, std::vector<MeasuredInput> inputs, std::vector<Column> dimensions,
                       Timing timing)
    : schema_(context.identity().schema),
      timing_(timing),
      merges_labels_(asks_to_merge_labels(context.options())),
      parameters_(context.options()),
      inputs_(std::move(inputs)),
      dimensions_(std::move(dimensions)) {
  const Options& options = context.options();
  for (MeasuredInput& input : inputs_) input.first_column_slot = parameters_.size();
  order_ = sort_terms(options.find("order_by"), *inputs_[0].input, options);
  for (const AggregateFunction* function : aggregate_functions()) {
    const Option* option = is_offered(*function, timing) ? options.find(function->option.name) : nullptr;
    if (option != nullptr) define_option(*function, *option);
  }
  if (const Option* formulas = options.find("measures")) {
    for (const auto& [name, formula] : formulas->pairs()) define_formula(context, name, formula);
  }
  const auto is_ordered = [](const AggregateCall& call) {
    return call.function->key == AggregateFunction::Key::kOrderBy;
  };
  if (options.has("order_by") && !options.has("first_columns") && !options.has("last_columns") &&
      std::ranges::none_of(calls_, is_ordered)) {
    options.required("order_by")
        .fail("serves only first_columns and last_columns, or first() and last(); add one of them, or leave it out");
  }
  for (MeasuredInput& input : inputs_) define_where(context, input);
}

void MeasureSet::define_option(const AggregateFunction& function, const Option& option) {
  if (function.argument == AggregateFunction::Argument::kRow) {
    const NodeId one = inputs_[0].formulas.constant(Value::of_integer(1));
    return add_measure(option.text(), add_call(call_on(function, one, "*", inputs_[0].formulas)), &function);
  }
  Input& input = *inputs_[0].input;
  for (const std::size_t column : input.columns(&option)) {
    const std::string& name = input[column].name;
    add_measure(
        std::string(function.option.prefix) + name + std::string(function.option.suffix),
        add_call(call_on(function, inputs_[0].formulas.add(inputs_[0].slot_of(column)), name, inputs_[0].formulas)),
        &function);
  }
}

NodeId MeasureSet::add_call(AggregateCall call) {
  if (merges_labels_) merge_labels_in(call);
  auto known = std::ranges::find_if(calls_, [&](const AggregateCall& other) { return other.is_like(call); });
  if (known == calls_.end()) known = calls_.insert(known, std::move(call));
  const std::size_t slot = first_call_slot() + static_cast<std::size_t>(known - calls_.begin());
  return formulas_.add(result_slot(slot, *known, inputs_[known->input].formulas));
}

void MeasureSet::add_measure(std::string name, NodeId formula, const AggregateFunction* option) {
  Measure& measure = measures_.emplace_back(Measure{Column{.name = std::move(name)}, formula, option});
  const auto add_source = [&](InputColumn source) {
    const auto is_it = [&](InputColumn known) { return known.input == source.input && known.column == source.column; };
    if (std::ranges::none_of(measure.column.sources, is_it)) measure.column.sources.push_back(source);
  };
  for (const std::size_t slot : formulas_.slots_of(formula)) {
    if (slot >= first_call_slot()) {
      const AggregateCall& call = calls_[slot - first_call_slot()];
      for (const std::size_t column : columns_of(call)) add_source({inputs_[call.input].input, column});
    } else if (slot >= parameters_.size()) {
      std::ranges::for_each(dimensions_[slot - parameters_.size()].sources, add_source);
    }
  }

  const FormulaNode& node = formulas_[formula];
  if (node.is_number) measure.column.expected = Type::kReal;
  if (node.kind == FormulaNode::Kind::kDivide) measure.column.type = "REAL";
  if (node.kind != FormulaNode::Kind::kSlot || node.detail < first_call_slot()) return;
  measure.call = node.detail - first_call_slot();
  const AggregateCall& call = calls_[*measure.call];
  if (call.function->result == AggregateFunction::Result::kInteger) measure.column.type = "INTEGER";
  if (call.function->result == AggregateFunction::Result::kReal) measure.column.type = "REAL";
  const std::optional<std::size_t> column = bare_column(call);
  if (!column) return;
  const Column& source = (*inputs_[call.input].input)[*column];
  if (source.usual_type() == Type::kInteger) measure.column.expected = Type::kInteger;
  if (call.function->result == AggregateFunction::Result::kLikeArgument) {
    measure.column.type = source.type;
    measure.column.collation = source.collation;
  }
}

void MeasureSet::add_columns(const BindContext& context, Schema& schema) const {
  for (const Measure& measure : measures_) {
    Column column = measure.column;
    const AggregateFunction* function = measure.option;
    if (function != nullptr && !(function->option.prefix.empty() && function->option.suffix.empty())) {
      column.name = context.generated(column.name);
    }
    schema.add(std::move(column));
  }
}

std::vector<std::size_t> MeasureSet::calls_of(std::size_t measure) const {
  std::vector<std::size_t> calls;
  for (const std::size_t slot : formulas_.slots_of(measures_[measure].formula)) {
    if (slot >= first_call_slot()) calls.push_back(slot - first_call_slot());
  }
  return calls;
}

std::vector<bool> MeasureSet::calls_for(const std::vector<bool>& wanted) const {
  std::vector<bool> needed(calls_.size());
  for (std::size_t measure = 0; measure < measures_.size(); ++measure) {
    if (!wanted[measure]) continue;
    for (const std::size_t call : calls_of(measure)) needed[call] = true;
  }
  return needed;
}

std::vector<bool> MeasureSet::used_measures(const ExecutionContext& context, std::size_t first_column) const {
  std::vector<bool> used(measures_.size());
  for (std::size_t measure = 0; measure < used.size(); ++measure) used[measure] = context.uses(first_column + measure);
  return used;
}

std::vector<std::size_t> MeasureSet::columns_of(const AggregateCall& call) const {
  std::vector<std::size_t> columns = inputs_[call.input].columns_of(call.value);
  if (call.key) std::ranges::copy(inputs_[call.input].columns_of(*call.key), std::back_inserter(columns));
  return columns;
}

std::optional<std::size_t> MeasureSet::bare_column(const AggregateCall& call) const {
  const FormulaNode& argument = inputs_[call.input].formulas[call.argument];
  return argument.is_column ? std::optional(argument.detail - parameters_.size()) : std::nullopt;
}

std::vector<std::size_t> MeasureSet::measured_columns() const {
  std::vector<std::size_t> columns;
  for (const AggregateCall& call : calls_) {
    if (call.input == 0) std::ranges::copy(columns_of(call), std::back_inserter(columns));
  }
  for (const SortTerm& term : order_) columns.push_back(term.column);
  return columns;
}

bool MeasureSet::has_default_rows(const ExecutionContext& context) const {
  const auto is_default = [&](std::size_t position) {
    const Value bound = parameters_.value(position, context);
    const Value fallback = parameters_.default_value(position);
    return bound.type() == fallback.type() && compare(bound, fallback) == 0;
  };
  return std::ranges::all_of(
      inputs_, [&](const MeasuredInput& input) { return std::ranges::all_of(input.used_parameters, is_default); });
}

}  // namespace almanac
