#include "timeseries/definition.h"

#include <algorithm>
#include <array>

#include "aggregate/grouping_sets.h"
#include "calendar/period_names.h"
#include "engine/aggregation/other_columns.h"
#include "options/formats.h"
#include "timeseries/type_options.h"
#include "values/text.h"

namespace almanac::timeseries {
namespace {

struct MeasureOption {
  std::string_view name;
  std::string_view help;
  Track::Kind kind;
  std::string_view prefix = {};
  std::string_view suffix = {};
};

// In the order of their columns.
constexpr std::array<MeasureOption, 7> kMeasureOptions{{
    {"summary", "Columns to sum over each window", Track::Kind::kSum},
    {"average_columns", "Columns to average over each window", Track::Kind::kAverage, "Average "},
    {"min_columns", "Columns whose least number in each window is wanted", Track::Kind::kMin, "Min "},
    {"max_columns", "Columns whose greatest number in each window is wanted", Track::Kind::kMax, "Max "},
    {"opening_columns", "Balances: the sum at each window's earliest time with a value", Track::Kind::kOpening,
     "Opening "},
    {"closing_columns", "Balances: the sum at each window's latest time with a value", Track::Kind::kClosing,
     "Closing "},
    {"dimcounts", "Columns whose distinct values in each window are counted, exactly", Track::Kind::kDistinct, "",
     " Count"},
}};

Edge edge_of(const Option& option) {
  const std::string text = option.text();
  if (same_name(trim(text), "first")) return {Edge::Kind::kFirst};
  if (same_name(trim(text), "last")) return {Edge::Kind::kLast};
  return {Edge::Kind::kGiven, option};
}

// The first or last day of the first of `units` that the cell is a period of.
std::optional<Day> outer_day(Value cell, std::span<const Periods> units, TimeFormat format, bool last) {
  for (const Periods& periods : units) {
    const std::optional<Period> period = periods.read(cell, format);
    if (period) return last ? periods.last_day(*period) : periods.first_day(*period);
  }
  return std::nullopt;
}

// What else an option may name than a period of `grain`. Its quarters and years are those that `grain` is numbered in.
std::vector<Periods> other_units(const Calendar& calendar, Unit grain) {
  std::vector<Periods> units{{calendar, Unit::kDay}, {calendar, Unit::kMonth}};
  if (is_fiscal(grain)) {
    for (const Unit unit : {Unit::kFiscalPeriod, Unit::kFiscalQuarter, Unit::kFiscalYear})
      units.emplace_back(calendar, unit);
    return units;
  }
  units.emplace_back(calendar, Unit::kQuarter);
  units.push_back(grain == Unit::kWeek ? Periods(calendar.week_years(), Unit::kFiscalYear)
                                       : Periods(calendar, Unit::kYear));
  return units;
}

// A name that the unit has no period for must not pass as another unit's, and 202407 could be July or period 7.
bool looks_like_own_name(Value cell, Unit unit) {
  if (unit == Unit::kDay) return false;
  return parse_label(unit, cell) ||
         (unit == Unit::kFiscalPeriod && with_numeric_affinity(cell).is_number() && parse_label(Unit::kMonth, cell));
}

Period given_period(const Option& option, const Calendar& calendar, Unit grain, TimeFormat format, bool is_end) {
  const Periods periods(calendar, grain);
  const std::string text = option.text();
  const Value cell = Value::of_text(text);
  if (const std::optional<Period> period = periods.read(cell, format)) return *period;
  const std::optional<Day> day =
      looks_like_own_name(cell, grain) ? std::nullopt : outer_day(cell, other_units(calendar, grain), format, is_end);
  if (!day) option.fail("is not " + periods.expected() + ", first or last; " + periods.advice(cell, format));
  return periods.of(*day);
}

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

}  // namespace

OptionList report_options() {
  OptionList options{
      {"input_period_column", "The column with each row's time or month"},
      {"dimensions", "Columns to group by (default none)"},
      {"period_unit", "day, week, month (default), quarter, year, or fiscal_ and week, period, quarter or year"},
      {"start", "The first output period, or first; left out, it follows end, or is first if that is left out too"},
      {"end", "The last output period, or last (default): the input's latest"},
      {"output_period_column", "The name of the period column (default period)"},
      {"keep_blank_rows", "false (default), true, or selected: whether rows with no value stay"},
      {"compare", "Pairs of period types, such as ((YTD, LYTD)): adds their difference, and that as a percentage"},
      {"as_of", "A day, a month, or last: ignores later rows, and cuts last year's windows at the same point"},
      {"partial_windows", "keep (default), or null: no value for a window that reaches back past the input"},
      {"autosort", "Accepted and ignored"},
      {"process_type", "Accepted and ignored"},
      subtotals_option(),
  };
  for (const MeasureOption& measure : kMeasureOptions) options.push_back({measure.name, measure.help});
  return options + type_options() + other_column_options() + calendar_options() + number_options() + time_options() +
         common_options();
}

Definition::Definition(BindContext& context)
    : input(context.input(context.options().required("input"))),
      numbers(number_format(context.options())),
      times(time_format(context.options())) {
  const Options& options = context.options();
  require_dates(options, times);
  calendar = CalendarSource(options, context, times);
  period_column = input.column(options.required("input_period_column"));
  dimensions = input.columns(options.find("dimensions"));
  levels = subtotal_levels(options, dimensions.size());
  has_grouping = options.has("subtotals");
  grain = options.has("period_unit") ? unit_of(options.required("period_unit")) : Unit::kMonth;
  whole_windows_only = options.choice("partial_windows", {{"keep", false}, {"null", true}}, false);
  blank_rows = blank_rows_of(options);
  types = define_types(options, grain, input, fiscal_end_columns);
  define_range(options);
  define_measures(options);
  define_others(options);
  define_series(options);
}

void Definition::define_measures(const Options& options) {
  for (const MeasureOption& measure : kMeasureOptions) {
    for (const std::size_t column : input.columns(options.find(measure.name))) {
      const Source source{column, measure.kind == Track::Kind::kDistinct};
      const auto position = static_cast<std::size_t>(std::ranges::find(sources, source) - sources.begin());
      if (position == sources.size()) sources.push_back(source);
      measures.push_back({measure.kind, position});
      measure_names.push_back(std::string(measure.prefix) + input[column].name + std::string(measure.suffix));
    }
  }
}

void Definition::define_others(const Options& options) {
  std::vector<std::size_t> named = dimensions;
  named.push_back(period_column);
  named.insert(named.end(), fiscal_end_columns.begin(), fiscal_end_columns.end());
  for (const Source& source : sources) named.push_back(source.column);
  others = other_columns(options, input, named);
}

void Definition::define_range(const Options& options) {
  if (const Option* option = options.find("end")) {
    start = end = edge_of(*option);
    slashed = grain == Unit::kMonth && trim(option->text()).find('/') == 4;
  }
  if (const Option* option = options.find("start")) start = edge_of(*option);
  if (const Option* option = options.find("as_of")) {
    const std::string text = option->text();
    as_of_last = same_name(trim(text), "last");
    if (const ParsedTime parsed = parse_time(Value::of_text(text), times, Months::kAllowed);
        parsed.outcome == Outcome::kOk) {
      const Day day = parsed.time.written_day();
      as_of_month = parsed.time.precision == Precision::kMonth;
      as_of = as_of_month ? add_months(day, 1) - std::chrono::days{1} : day;
    }
    if (!has_as_of()) option->fail("is not a day or last; " + time_advice(Value::of_text(text), times));
  }
  if (is_fiscal(grain) && calendar.has_table()) return;
  for (const Edge* edge : {&start, &end}) {
    if (edge->option) given_period(*edge->option, calendar.rules(), grain, times, edge == &end);
  }
  if (start.option && end.option) output_range(calendar.rules(), {}, {});
}

std::pair<Period, Period> Definition::output_range(const Calendar& loaded, Period first, Period last) const {
  const auto resolve = [&](const Edge& edge) {
    if (edge.option) return given_period(*edge.option, loaded, grain, times, &edge == &end);
    return edge.kind == Edge::Kind::kFirst ? first : last;
  };
  const Period from = resolve(start);
  const Period to = resolve(end);
  if (from > to && start.option && end.option)
    start.option->fail("is after end=" + end.option->source() + "; swap them");
  if (to - from >= kMostPeriods) {
    const Periods periods(loaded, grain);
    throw Error("the output periods from " + periods.spell(from) + " to " + periods.spell(to) +
                " are more than the limit of 100000; set start and end closer together, or use a longer period_unit");
  }
  return {from, to};
}

void Definition::define_series(const Options& options) {
  if (measures.empty() && blank_rows == BlankRows::kDrop) {
    throw Error("there is nothing to report; add summary=..., dimcounts=... or another measure");
  }
  for (std::size_t measure = 0; measure < measures.size(); ++measure) {
    for (std::size_t type = 0; type < types.size(); ++type) series.push_back({Series::Kind::kValue, measure, type});
  }
  const Option* pairs = options.find("compare");
  if (pairs == nullptr) return;
  const std::vector<Option> items = pairs->items();
  if (items.size() == 2 && items[0].names().size() == 1) return compare(*pairs);
  const auto values = std::ssize(series);
  for (const Option& pair : items) compare(pair);
  std::ranges::stable_sort(series.begin() + values, series.end(), {}, &Series::measure);
}

void Definition::compare(const Option& pair) {
  const std::vector<std::string> names = pair.names();
  if (names.size() != 2) pair.fail("is not a pair of period types; write compare=((YTD, LYTD))");
  const auto position = [&](const std::string& name) {
    const auto found = std::ranges::find_if(types, [&](const PeriodType& type) { return same_name(type.name, name); });
    if (found == types.end()) pair.fail(name + " is not among this table's period types; add it to period_types");
    return static_cast<std::size_t>(found - types.begin());
  };
  const std::size_t type = position(names[0]);
  const std::size_t base = position(names[1]);
  for (std::size_t measure = 0; measure < measures.size(); ++measure) {
    series.push_back({Series::Kind::kDifference, measure, type, base});
    series.push_back({Series::Kind::kPercent, measure, type, base});
  }
}

bool Definition::is_self_contained() const { return start.option && end.option && !as_of_last && !whole_windows_only; }

std::string Definition::type_name(const Series& column) const {
  return types[column.type].name + (column.kind == Series::Kind::kValue ? "" : " vs " + types[column.base_type].name);
}

std::string Definition::measure_name(const Series& column) const {
  return measure_names[column.measure] + (column.kind == Series::Kind::kPercent ? " %" : "");
}

}  // namespace almanac::timeseries
