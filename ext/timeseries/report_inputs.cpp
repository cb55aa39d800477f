#include "timeseries/report_inputs.h"

#include <algorithm>
#include <utility>

#include "calendar/period_names.h"
#include "engine/aggregation/similar_labels.h"
#include "engine/bind/front_end.h"
#include "engine/columns/calendar_options.h"
#include "options/formats.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::timeseries {
namespace {

OptionList time_column_options() {
  return {{.name = "time", .help = "The column with each row's time or month", .alias = "input_period_column"},
          {"input_unit", "The unit of the periods that the time column stands for, such as week for 202405"},
          {"time_zone_column", "The column with each row's own time_zone: a name, or an offset in hours"}};
}

ReportInput define_input(BindContext& context, const Option& source, const TimeFormat& times) {
  const Options& options = context.options();
  const std::optional<Options> record = source.is_record() ? std::optional(source.record()) : std::nullopt;
  const auto holder_of = [&](std::string_view name) -> const Options& {
    return record && (record->has(name) || !options.has(name)) ? *record : options;
  };
  Input& table = context.input(record ? record->required("table") : source);
  if (!holder_of("time").has("time")) throw Error("option time or input_period_column is missing; add time=...");
  ReportInput input{table, table.name(), table.column(holder_of("time").required("time")), number_format(options),
                    times};
  if (const Option* unit = holder_of("input_unit").find("input_unit")) input.unit = unit_of(*unit);
  if (const Option* zone = holder_of("time_zone_column").find("time_zone_column"))
    input.zone_column = table.column(*zone);
  if (!record) return input;
  input.alias = record->text("as", input.alias);
  input.numbers = number_format(*record, input.numbers);
  input.times = holds_intervals(input.table) ? TimeFormat{} : time_format(*record, times);  // those come as dates
  require_dates(*record, input.times);
  input.is_plan = record->boolean("plan", false);
  if (const Option* where = record->find("where")) input.own_where = *where;
  return input;
}

void define_covers(const Options& record, const TimeFormat& times, std::vector<ReportInput>& inputs) {
  const auto time = [&](std::string_view name) {
    const Option& option = record.required(name);
    const ParsedTime parsed = parse_time(Value::of_text(option.text()), {});
    if (parsed.outcome != Outcome::kOk) option.fail("is not a day; write one such as 2024-03-05");
    return parsed.time;
  };
  const Time first = time("first");
  const Time last = time("last");
  const InputExtent extent{first.written_day(), last.written_day(), record.boolean("whole_period", false),
                           first.precision == Precision::kDay ? midnight(first.written_day(), times) : first.instant,
                           last.precision == Precision::kDay ? end_of(last, times) - Duration{1} : last.instant};
  if (extent.empty()) record.required("first").fail("is after last; swap them");
  inputs[static_cast<std::size_t>(record.integer("input", 1, std::ssize(inputs), 1) - 1)].covered.cover(extent);
}

// For each dimension, its column in each input that has one.
std::vector<std::vector<std::optional<std::size_t>>> find_dimensions(const Option* option,
                                                                     std::vector<ReportInput>& inputs) {
  std::vector<std::vector<std::optional<std::size_t>>> found;
  if (option == nullptr || inputs.size() == 1) {
    for (const std::size_t column : inputs[0].table.columns(option)) found.emplace_back(1, column);
    return found;
  }
  for (const std::string& name : option->names()) {
    std::vector<std::optional<std::size_t>>& columns = found.emplace_back();
    for (ReportInput& input : inputs) columns.push_back(input.table.find(name));
    if (std::ranges::count(columns, std::optional<std::size_t>()) == std::ssize(columns))
      columns[0] = inputs[0].table.column(name, option->name());
  }
  return found;
}

// The first input that has the dimension gives its name and collation.
Column define_dimension(std::size_t position, std::span<const std::optional<std::size_t>> columns, bool merges_labels,
                        std::vector<ReportInput>& inputs) {
  Schema schema;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!columns[i]) continue;
    inputs[i].table.collation(*columns[i]);
    schema.pass_through(inputs[i].table, *columns[i]);
  }
  Column dimension = schema.columns[0];
  const auto numeric = std::ranges::find(schema.columns, Affinity::kNumeric, &Column::affinity);
  const auto differs = [&](const Column& column) { return column.type != dimension.type; };
  if (numeric != schema.columns.end() && std::ranges::any_of(schema.columns, differs)) {
    dimension.type = "NUMERIC";
  } else if (std::ranges::any_of(schema.columns,
                                 [&](const Column& c) { return c.affinity() != dimension.affinity(); })) {
    dimension.type.clear();
  }
  dimension.sources.clear();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!columns[i]) continue;
    const Column& own = inputs[i].table[*columns[i]];
    const bool is_alike = own.affinity() == dimension.affinity();
    inputs[i].dimensions.push_back({position, *columns[i], merges_labels ? Collation::kLabel : dimension.collation,
                                    !is_alike && dimension.affinity() == Affinity::kNumeric});
    dimension.sources.push_back({&inputs[i].table, *columns[i]});
  }
  dimension.filters = dimension.sources;
  return dimension;
}

}  // namespace

OptionList input_options() {
  const OptionList fields{
      {"table", "The table, view or (SELECT ...)"},
      {"as", "Its name in measures; default: the table's name"},
      {"where", "SQL that the rows of this input must meet"},
      {"plan", "true: a budget, whose periods are spread over their days and never set first or last"}};
  const OptionList covers{{"input", "Which input, counted from 1; default 1"},
                          {"first", "The first day"},
                          {"last", "The last day"},
                          {"whole_period", "true: the last day is known only as the end of a month or another period"}};
  return OptionList{{.name = "input",
                     .help = "The table, view or (SELECT ...) to report on, or a record; there may be several",
                     .repeated = true,
                     .fields = fields + time_column_options() + number_options() + time_options()},
                    {.name = "input_covers",
                     .help = "Days that count for first and last as if the input had rows on them",
                     .repeated = true,
                     .fields = covers}} +
         time_column_options();
}

std::vector<ReportInput> define_inputs(BindContext& context, const std::vector<Option>& sources,
                                       const TimeFormat& times) {
  context.options().required("input");
  std::vector<ReportInput> inputs;
  for (const Option& source : sources) {
    ReportInput input = define_input(context, source, times);
    const auto is_namesake = [&](const ReportInput& other) { return same_name(other.alias, input.alias); };
    if (!input.alias.empty() && std::ranges::any_of(inputs, is_namesake))
      source.fail("another input is named " + input.alias + " too; name one with input=(table=..., as=...)");
    inputs.push_back(std::move(input));
  }
  for (const Option& covers : context.options().all("input_covers")) define_covers(covers.record(), times, inputs);
  return inputs;
}

std::string spell_covers(std::size_t input, const InputExtent& extent, bool under_a_day) {
  if (extent.empty()) return {};
  const auto spell = [&](Day day, Instant instant) {
    return under_a_day ? std::string(TimeWriter().timestamp(instant)) : spell_day(day);
  };
  return ", input_covers=(input=" + std::to_string(input + 1) + ", first='" + spell(extent.first, extent.earliest) +
         "', last='" + spell(extent.last, extent.latest) + (extent.last_is_period ? "', whole_period=true)" : "')");
}

std::vector<Column> define_dimensions(const Options& options, std::vector<ReportInput>& inputs) {
  const Option* option = options.find("dimensions");
  const std::vector<std::vector<std::optional<std::size_t>>> found = find_dimensions(option, inputs);
  std::vector<Column> dimensions;
  for (std::size_t position = 0; position < found.size(); ++position) {
    dimensions.push_back(define_dimension(position, found[position], asks_to_merge_labels(options), inputs));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[i].lacking = inputs[i].lacking << 1 | (found[position][i] ? 0 : 1);
      if (found[position][i] || options.has("subtotals") || inputs[i].table.state().supplied != nullptr) continue;
      option->fail((inputs[i].alias.empty() ? "input " + std::to_string(i + 1) : inputs[i].alias) + " has no column " +
                   dimensions.back().name + ", so it can count only in a total; add subtotals=rollup, or that column");
    }
  }
  return dimensions;
}

}  // namespace almanac::timeseries
