#include "timeseries/definition.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "aggregate/grouping_set.h"
#include "engine/aggregation/other_columns.h"
#include "engine/aggregation/similar_labels.h"
#include "engine/bind/front_end.h"
#include "options/formats.h"
#include "timeseries/type_options.h"
#include "values/row_zones.h"
#include "values/text.h"

namespace almanac::timeseries {
namespace {

// Their columns come before those of the other measures.
constexpr std::array<std::string_view, 7> kLeadingOptions{
    "summary", "average_columns", "min_columns", "max_columns", "opening_columns", "closing_columns", "dimcounts"};

BlankRows blank_rows_of(const Options& options) {
  using enum BlankRows;
  return options.choice("keep_blank_rows",
                        {{"false", kDrop},
                         {"true", kKeep},
                         {"selected", kSelected},
                         {"no", kDrop},
                         {"yes", kKeep},
                         {"0", kDrop},
                         {"1", kKeep}},
                        kDrop);
}

Grain report_grain(const Options& options) {
  return options.has("unit") ? grain_of(options.required("unit")) : Grain{Unit::kMonth};
}

std::optional<std::size_t> zone_parameter(const Options& options) {
  const Option* zone = options.find("time_zone");
  return zone != nullptr ? Parameters(options).named_by(*zone) : std::nullopt;
}

// With a parameter for its time_zone at its default.
TimeFormat report_times(const Options& options) {
  const std::optional<std::size_t> zone = zone_parameter(options);
  TimeFormat times = zone ? on_clock(time_format(options), zone_of_parameter(Parameters(options).default_value(*zone)))
                          : with_time_zone(options, time_format(options));
  require_dates(options, times);
  return times;
}

std::vector<MeasuredInput> measured(const std::vector<ReportInput>& inputs, std::optional<std::size_t> zone) {
  std::vector<MeasuredInput> all;
  all.reserve(inputs.size());
  for (const ReportInput& input : inputs) {
    const bool holds_periods =
        input.unit && input.unit != Unit::kDay && input.unit != Unit::kMonth && input.unit != Unit::kYear;
    all.push_back({RowFormulas{&input.table,
                               input.numbers,
                               input.times,
                               {input.time_column},
                               input.alias,
                               holds_periods,
                               zone,
                               input.zone_column},
                   input.dimensions, input.own_where ? &*input.own_where : nullptr});
    if (zone) all.back().used_parameters.push_back(*zone);
  }
  return all;
}

}  // namespace

const OptionList& report_options() {
  static const OptionList options =
      input_options() +
      OptionList{
          {"dimensions", "Columns to group by (default none)"},
          {.name = "unit",
           .help = "hour, '5 minutes', day, week, month (default), quarter, year, or fiscal_ and week, period, quarter "
                   "or year",
           .alias = "period_unit"},
          {"output_period_column", "The name of the period column (default period)"},
          {"period_bounds", "true: adds each period's first and last day, as period_start and period_end"},
          {"keep_blank_rows", "false (default), true, or selected: whether rows with no value stay"},
          {"compare", "Pairs of period types, such as ((YTD, LYTD)): adds their difference, and that as a percentage"},
          {"blank_as_zero", "true: in compare, one NULL side counts as 0"},
          {"partial_windows", "keep (default), or null: no value for a window that reaches back past the input"},
          {"snapshots", "true: each time is the whole source, so a balance that is absent from the last one is gone"},
          {"autosort", "Accepted and ignored"},
          {"process_type", "Accepted and ignored"},
          subtotals_option(),
          top_option(),
          time_zone_option(),
      } +
      RangeOptions::declared() + measure_options(Timing::kTimed) + type_options() + other_column_options() +
      calendar_options() + number_options() + time_options() + common_options();
  return options;
}

ReportDefinition::ReportDefinition(BindContext& context, const std::vector<Option>& sources)
    : times(report_times(context.options())),
      inputs(define_inputs(context, sources, times)),
      calendar(context.options(), context, times),
      dimensions(define_dimensions(context.options(), inputs)),
      levels(subtotal_levels(context.options(), dimensions.size())),
      measures(context, measured(inputs, zone_parameter(context.options())), dimensions, Timing::kTimed),
      grain(report_grain(context.options()).unit),
      period_length(report_grain(context.options()).length),
      range(context.options(), {grain, period_length}, times,
            std::ranges::any_of(inputs, &ReportInput::reads_year_spans)) {
  const Options& options = context.options();
  period_name = options.text("output_period_column", "period");
  has_period_bounds = options.boolean("period_bounds", false);
  has_grouping = options.has("subtotals");
  whole_windows_only = options.choice("partial_windows", {{"keep", false}, {"null", true}}, false);
  blank_as_zero = options.boolean("blank_as_zero", false);
  if (blank_as_zero) options.needs("blank_as_zero", "compare");
  has_snapshots = options.boolean("snapshots", false);
  blank_rows = blank_rows_of(options);
  types = define_types(options, grain, inputs, measures.time_contexts(), fiscal_end_columns);
  check_range();
  check_plans();
  check_clocks(options);
  define_others(options);
  define_balances(options);
  define_columns(options);
}

// As far as it can be without the input and a calendar's table.
void ReportDefinition::check_range() const {
  const Parameters& parameters = measures.parameters();
  const ParameterLookup defaults = [&](std::string_view name) {
    return parameters.default_value(parameters.position(name));
  };
  if (is_fiscal(grain) && calendar.has_table()) {
    range.resolve_as_of(calendar.rules(), defaults);
    return;
  }
  const ReportRange resolved = range.resolve(calendar.rules(), defaults);
  resolved.periods({});
  require_edges(resolved);
}

void ReportDefinition::require_edges(const ReportRange& resolved) const {
  if (asked_periods(inputs[0].table) == nullptr && !resolved.has_known_edges() &&
      std::ranges::all_of(inputs, &ReportInput::is_plan))
    throw Error("every input is a plan, which first and last ignore; give periods as start and end");
}

void ReportDefinition::check_plans() const {
  for (const AggregateCall& call : measures.calls()) {
    if (call.function->name != "sum_once" || !inputs[call.input].is_plan) continue;
    throw Error("sum_once(" + call.settings.label +
                ", ...) cannot be spread over the days of a plan; use sum on an input with one row for each key");
  }
}

void ReportDefinition::check_clocks(const Options& options) const {
  const bool has_zone_column =
      std::ranges::any_of(inputs, [](const ReportInput& input) { return input.zone_column.has_value(); });
  if (has_zone_column && has_snapshots)
    options.required("snapshots")
        .fail("needs one clock for all groups, and time_zone_column gives several; use time_zone");
  if (!period_length) return;
  const Option& unit = options.required("unit");
  if (has_zone_column)
    unit.fail(
        "needs one clock for all groups, and time_zone_column gives several; use time_zone, which may be a parameter");
  for (const ReportInput& input : inputs) {
    if (input.is_plan || input.unit)
      unit.fail("is finer than the days that a plan or an input_unit stands for; use a day or more");
  }
  if (std::ranges::any_of(types, &PeriodType::counts_days))
    unit.fail("is finer than the days of a type such as R28D; count periods, as R24 does, or use a day or more");
}

void ReportDefinition::define_others(const Options& options) {
  std::vector<std::size_t> named = measures.measured_columns();
  for (const InputDimension& dimension : inputs[0].dimensions) named.push_back(dimension.column);
  named.push_back(inputs[0].time_column);
  named.insert(named.end(), fiscal_end_columns.begin(), fiscal_end_columns.end());
  others = other_columns(options, inputs[0].table, named);
}

// A balance needs no keys where all of a state's rows go by one time: in a snapshot, or in a group that has no key and
// is in no total.
void ReportDefinition::define_balances(const Options& options) {
  const bool has_totals = levels.size() > 1 || measures.spanned_by(std::vector(measures.measures().size(), true)) != 0;
  for (std::size_t i = 0; i < measures.calls().size(); ++i) {
    const AggregateCall& call = measures.calls()[i];
    const std::string name(call.function->name);
    std::optional<BalanceEdge>& edge = snapshot_edges.emplace_back();
    if (name != "opening" && name != "closing") continue;
    if (has_snapshots) edge = name == "opening" ? BalanceEdge::kOpening : BalanceEdge::kClosing;
    if (has_snapshots || (!call.key && !has_totals)) measures.drop_key(i, *find_aggregate(name + "_balance"));
  }
  if (has_snapshots && std::ranges::none_of(snapshot_edges, [](const auto& edge) { return edge.has_value(); })) {
    options.required("snapshots")
        .fail(
            "serves only opening_columns and closing_columns, or opening() and closing(); add one of them, or leave it "
            "out");
  }
}

void ReportDefinition::define_columns(const Options& options) {
  const std::vector<Measure>& all = measures.measures();
  if (all.empty() && blank_rows == BlankRows::kDrop) {
    throw Error("there is nothing to report; add summary=..., dimcounts=... or another measure");
  }
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::stable_partition(order.begin(), order.end(), [&](std::size_t i) {
    return all[i].option != nullptr && std::ranges::count(kLeadingOptions, all[i].option->option.name) > 0;
  });
  for (const std::size_t measure : order) {
    for (std::size_t type = 0; type < shown_types(); ++type)
      columns.push_back({ReportColumn::Kind::kValue, measure, type, type});
  }
  const Option* compare = options.find("compare");
  if (compare == nullptr) return;
  std::vector<Option> items = compare->items();
  if (items.size() == 2 && items[0].names().size() == 1) items = {*compare};
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  pairs.reserve(items.size());
  for (const Option& item : items) pairs.push_back(compared_types(item));
  for (const std::size_t measure : order) {
    for (const auto& [type, base] : pairs) {
      columns.push_back({ReportColumn::Kind::kDifference, measure, type, base});
      columns.push_back({ReportColumn::Kind::kPercent, measure, type, base});
    }
  }
}

std::pair<std::size_t, std::size_t> ReportDefinition::compared_types(const Option& pair) const {
  const std::vector<std::string> names = pair.names();
  if (names.size() != 2) pair.fail("is not a pair of period types; write compare=((YTD, LYTD))");
  const auto position = [&](const std::string& name) {
    const auto found = std::ranges::find_if(types, [&](const PeriodType& type) { return same_name(type.name, name); });
    if (found == types.end()) pair.fail(name + " is not among this table's period types; add it to period_types");
    return static_cast<std::size_t>(found - types.begin());
  };
  return {position(names[0]), position(names[1])};
}

ReportRange ReportDefinition::range_for(ExecutionContext& context) const {
  const Parameters& parameters = measures.parameters();
  ReportRange resolved = range.resolve(calendar.load(context), [&](std::string_view name) {
    return parameters.value(parameters.position(name), context);
  });
  require_edges(resolved);
  return resolved;
}

CellColumns ReportDefinition::cell_columns(std::size_t input) const {
  CellColumns own{{}, inputs[input].time_column, {}, has_snapshots || checks_time_column(input)};
  for (const InputDimension& dimension : inputs[input].dimensions) own.dimensions.push_back(dimension.column);
  if (input > 0) return own;
  own.others = others;
  own.others.insert(own.others.end(), fiscal_end_columns.begin(), fiscal_end_columns.end());
  return own;
}

bool ReportDefinition::looks_back(std::size_t input) const {
  return std::ranges::any_of(
      measures.calls(), [&](const AggregateCall& call) { return call.input == input && call.function->looks_back; });
}

bool ReportDefinition::checks_time_column(std::size_t input) const {
  const bool may_cut_months = range.has_as_of() || months_in(grain) == 0 || calendar.has_table() ||
                              !calendar.rules().follows_months() ||
                              std::ranges::any_of(types, &PeriodType::counts_days);
  return inputs[input].reads_year_spans() || (inputs[input].is_plan && !inputs[input].unit && may_cut_months);
}

std::vector<Collation> ReportDefinition::collations() const {
  std::vector<Collation> all;
  all.reserve(dimensions.size());
  for (const Column& dimension : dimensions) all.push_back(dimension.collation);
  return label_collations(std::move(all), measures.merges_labels());
}

std::string ReportDefinition::type_name(const ReportColumn& column) const {
  return types[column.type].name +
         (column.kind == ReportColumn::Kind::kValue ? "" : " vs " + types[column.base_type].name);
}

std::string ReportDefinition::measure_name(const ReportColumn& column) const {
  return measures.measures()[column.measure].column.name + (column.kind == ReportColumn::Kind::kPercent ? " %" : "");
}

}  // namespace almanac::timeseries
