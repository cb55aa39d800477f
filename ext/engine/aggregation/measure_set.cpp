#include "engine/aggregation/measure_set.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/aggregation/similar_labels.h"
#include "engine/bind/front_end.h"
#include "engine/bind/ordering.h"
#include "options/formats.h"
#include "values/text.h"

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

void take_over(const SuppliedRows& supplied, MeasuredInput& input) {
  for (const auto& [name, condition] : supplied.fields)
    input.fields.push_back({name, condition ? &*condition : nullptr});
  for (std::size_t position = 0; position < supplied.parameters; ++position) input.used_parameters.push_back(position);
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

MeasureSet::MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions, Sight sight)
    : MeasureSet(context, only_input(context.options(), input, {}, time_format(context.options())),
                 columns_at(input, dimensions), Timing::kUntimed, sight) {}

MeasureSet::MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions,
                       std::vector<std::size_t> time_columns, const TimeFormat& times)
    : MeasureSet(context, only_input(context.options(), input, std::move(time_columns), times),
                 columns_at(input, dimensions), Timing::kUntimed, Sight::kOwnGroup) {}

MeasureSet::MeasureSet(BindContext& context, std::vector<MeasuredInput> inputs, std::vector<Column> dimensions,
                       Timing timing, Sight sight)
    : schema_(context.identity().schema),
      timing_(timing),
      sight_(sight),
      merges_labels_(asks_to_merge_labels(context.options())),
      parameters_(context.options()),
      inputs_(std::move(inputs)),
      dimensions_(std::move(dimensions)),
      terms_(parameters_.size() + dimensions_.size()) {
  const Options& options = context.options();
  for (MeasuredInput& input : inputs_) {
    input.first_column_slot = parameters_.size();
    if (const SuppliedRows* supplied = input.input->state().supplied.get()) take_over(*supplied, input);
  }
  order_ = sort_terms(options.find("order_by"), *inputs_[0].input, options);
  for (const AggregateFunction* function : aggregate_functions()) {
    const Option* option = is_offered(*function, timing) ? options.find(function->option.name) : nullptr;
    if (option != nullptr) define_option(*function, *option);
  }
  if (const Option* formulas = options.find("measures")) {
    for (const auto& [name, formula] : formulas->pairs()) measures_.push_back(define_formula(context, name, formula));
  }
  if (const Option* top = sight == Sight::kAllGroups ? options.find("top") : nullptr) {
    const Options record = top->record();
    top_.emplace(record, dimensions_);
    ranking_ = define_formula(context, "top", record.required("by"));
  }
  bind_terms(context);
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
  Formulas& row = inputs_[0].formulas;
  const auto add = [&](std::string name, NodeId argument, const std::string& label) {
    const NodeId formula = add_term({Term::Kind::kCall, call_on(function, argument, label, row)});
    measures_.push_back(measure_of(std::move(name), formula, &function));
  };
  if (function.argument == AggregateFunction::Argument::kRow)
    return add(option.text(), row.constant(Value::of_integer(1)), "*");
  Input& input = *inputs_[0].input;
  for (const std::size_t column : input.columns(&option)) {
    const std::string& name = input[column].name;
    add(std::string(function.option.prefix) + name + std::string(function.option.suffix),
        row.add(inputs_[0].slot_of(column)), name);
  }
}

NodeId MeasureSet::add_term(Term term) {
  if (merges_labels_) merge_labels_in(term.call);
  const std::size_t number = terms_.add(std::move(term));
  const AggregateCall& call = terms_[number].call;
  const bool is_of_rows = terms_[number].kind == Term::Kind::kCall;
  return terms_.formulas().add(
      result_slot(terms_.slot_of(number), call, is_of_rows ? inputs_[call.input].formulas : terms_.formulas()));
}

std::optional<std::size_t> MeasureSet::dimension_in(std::size_t slot) const {
  return slot < parameters_.size() || terms_.term_in(slot) ? std::nullopt : std::optional(slot - parameters_.size());
}

Measure MeasureSet::measure_of(std::string name, NodeId formula, const AggregateFunction* option) const {
  Measure measure{Column{.name = std::move(name)}, formula, option};
  const auto add_source = [&](InputColumn source) {
    if (std::ranges::count(measure.column.sources, source) == 0) measure.column.sources.push_back(source);
  };
  for (const std::size_t slot : terms_.slots_under(formula)) {
    if (const std::optional<std::size_t> dimension = dimension_in(slot))
      std::ranges::for_each(dimensions_[*dimension].sources, add_source);
  }
  for (const std::size_t term : terms_.calls_under(formula)) {
    const AggregateCall& call = terms_[term].call;
    for (const std::size_t column : columns_of(call)) add_source({inputs_[call.input].input, column});
  }

  const FormulaNode& node = terms_.formulas()[formula];
  if (node.is_number) measure.column.expected = Type::kReal;
  if (node.kind == FormulaNode::Kind::kDivide) measure.column.type = "REAL";
  const std::optional<std::size_t> term =
      node.kind == FormulaNode::Kind::kSlot ? terms_.term_in(node.detail) : std::nullopt;
  if (!term) return measure;
  if (terms_[*term].kind == Term::Kind::kCall) measure.term = term;
  describe_result(terms_[*term], measure.column);
  return measure;
}

void MeasureSet::describe_result(const Term& term, Column& column) const {
  const AggregateCall& call = term.call;
  if (call.function->result == AggregateFunction::Result::kInteger) column.type = "INTEGER";
  if (call.function->result == AggregateFunction::Result::kReal) column.type = "REAL";
  const std::optional<std::size_t> bare = term.kind == Term::Kind::kCall ? bare_column(call) : std::nullopt;
  if (!bare) return;
  const Column& source = (*inputs_[call.input].input)[*bare];
  if (source.usual_type() == Type::kInteger) column.expected = Type::kInteger;
  if (call.function->result == AggregateFunction::Result::kLikeArgument) {
    column.type = source.type;
    column.collation = source.collation;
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

void MeasureSet::partition(Partitioning& partitioning, bool has_subtotals) const {
  const GroupingMask spanned = spanned_by(std::vector(measures_.size(), true));
  std::vector<Column> apart;
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    if (spanned == 0 || (spanned & mask_of(i, dimensions_.size())) == 0) apart.push_back(dimensions_[i]);
  }
  partitioning.by_groups(apart, has_subtotals);
  if (apart.empty() && spanned != 0)
    partitioning.obstacle = "AT (ALL) or top spans every dimension; leave it out, or use one database";
}

bool MeasureSet::lifts(const std::string& field) const { return lifted_fields_.contains(to_lower(field)); }

std::vector<bool> MeasureSet::calls_for(const std::vector<bool>& wanted) const {
  std::vector<bool> needed(calls_.size());
  const auto need = [&](const Measure& measure) {
    for (const std::size_t call : measure.calls) needed[call] = true;
  };
  for (std::size_t measure = 0; measure < measures_.size(); ++measure) {
    if (wanted[measure]) need(measures_[measure]);
  }
  if (ranking_) need(*ranking_);
  return needed;
}

GroupingMask MeasureSet::spanned_by(const std::vector<bool>& wanted) const {
  GroupingMask spanned = top_ ? mask_of(top_->dimension, dimensions_.size()) | ranking_->lifted : 0;
  for (std::size_t measure = 0; measure < measures_.size(); ++measure) {
    if (wanted[measure]) spanned |= measures_[measure].lifted;
  }
  return spanned;
}

void MeasureSet::withhold_filters(const std::vector<bool>& wanted, ExecutionContext& context) const {
  const GroupingMask spanned = spanned_by(wanted);
  for (std::size_t i = 0; spanned != 0 && i < dimensions_.size(); ++i) {
    if ((spanned & mask_of(i, dimensions_.size())) != 0) context.withhold_filters_on(i);
  }
}

std::vector<bool> MeasureSet::used_measures(const ExecutionContext& context, std::size_t first_column) const {
  std::vector<bool> used(measures_.size());
  for (std::size_t measure = 0; measure < used.size(); ++measure) used[measure] = context.uses(first_column + measure);
  return used;
}

std::vector<std::size_t> MeasureSet::columns_of(const AggregateCall& call) const {
  std::vector<std::size_t> columns = inputs_[call.input].columns_of(call.value);
  if (call.key) std::ranges::copy(inputs_[call.input].columns_of(*call.key), std::back_inserter(columns));
  for (const CallKey& key : call.per)
    std::ranges::copy(inputs_[call.input].columns_of(key.node), std::back_inserter(columns));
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
