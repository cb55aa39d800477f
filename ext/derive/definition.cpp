#include "derive/definition.h"

#include <algorithm>
#include <cmath>

#include "derive/formulas.h"
#include "derive/series_id.h"
#include "engine/bind/catalog.h"
#include "options/formats.h"
#include "values/key.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// What read() makes of the option's text. Its errors name the option.
template <class Parse>
auto interpret(const Option& option, const Parse& parse) {
  const std::string text = option.text();
  try {
    return parse(text);
  } catch (const Error& error) {
    option.fail(error.what());
  }
}

Duration scaled_duration(const Option& option, Duration unit, double most) {
  const double count = option.real();
  if (std::abs(count) > most) {
    option.fail("is past the limit; give at most " + std::to_string(std::llround(most)) + " either way");
  }
  return Duration{std::llround(count * static_cast<double>(unit.count()))};
}

// What `column = id` compares the column with.
OwnedValue as_held_by(const Column& column, Value id) {
  if (column.affinity() == Affinity::kNumeric) return OwnedValue(with_numeric_affinity(id));
  if (column.affinity() == Affinity::kText && id.is_number()) return OwnedValue(Value::of_text(literal(id)));
  return OwnedValue(id);
}

class DefinitionParser {
 public:
  DefinitionParser(BindContext& context, Schema& schema)
      : context_(context),
        options_(with_function_info(context.connection().db(), context.options())),
        input_(context.input(options_.required("input"))),
        schema_(schema) {}

  Definition parse() {
    made_.input = &input_;
    parse_columns();
    parse_sources();
    parse_windows();
    parse_values();
    parse_fill();
    parse_upkeep();
    parse_target();
    return std::move(made_);
  }

 private:
  bool is_trial() const { return context_.mode() == BindContext::Mode::kTrial; }

  std::optional<CalendarDuration> duration(std::string_view name) const {
    const Option* option = options_.find(name);
    return option != nullptr ? std::optional(option->duration()) : std::nullopt;
  }

  std::size_t series_column(Input& table) const {
    return table.column(options_.text("series_column", "logger_series_id"), "series_column");
  }

  OwnedValue id_in(const Option& option, const Column& column) const {
    const OwnedValue id = option.value();
    if (id.get().is_blank()) option.fail("is blank; give the id of a series");
    return as_held_by(column, id.get());
  }

  void parse_columns() {
    made_.columns.time = input_.column(options_.text("time_column", kTimeAlias), "time_column");
    made_.columns.value = input_.column(options_.text("value_column", kValueAlias), "value_column");
    made_.columns.dimensions = input_.columns(options_.find("dimensions"));
    made_.numbers = number_format(options_);
    made_.times = time_format(options_);
    if (made_.times.encoding == TimeEncoding::kNumber) {
      options_.required("time_format").fail("has no clock to cut into windows; use unixepoch to count in seconds");
    }
    if (const Option* zone = options_.find("input_time_zone")) made_.input_zone = interpret(*zone, TimeZone::named);
    if (!same_name(trim(options_.text("max_future", "")), "none")) {
      made_.max_future = duration("max_future").value_or(CalendarDuration{.fixed = std::chrono::days{1}});
    }
    made_.max_wait = duration("max_wait");
  }

  void parse_sources() {
    constexpr std::size_t kMostSources = 10'000;
    const Option* ids = options_.find("source_series_id");
    if (ids == nullptr) {
      if (!options_.has("series_column") || options_.has("series_id")) return;
      options_.required("series_column")
          .fail("needs source_series_id; add it, or to derive every series separately, list the column in dimensions");
    }
    const std::size_t column = series_column(input_);
    made_.columns.series = column;
    const std::vector<Option> items = ids->items();
    if (items.empty() || items.size() > kMostSources) ids->fail("takes from 1 to 10,000 ids; list that many");
    Groups distinct(input_.collations({&column, 1}));
    for (const Option& item : items) {
      const OwnedValue id = id_in(item, input_[column]);
      if (distinct.insert(std::array{id_text(id.get()).get()}).is_new) made_.source_ids.push_back(id);
    }
    if (std::ranges::count(made_.columns.dimensions, column) > 0) {
      ids->fail("pools the series that dimensions keeps apart; drop one of the two, or choose the series in the input");
    }
  }

  void parse_windows() {
    made_.frequency_text = options_.required("frequency").text();
    made_.frequency = interpret(options_.required("frequency"), parse_frequency);
    options_.exclusive("time_zone", "utc_offset");
    if (const Option* zone = options_.find("time_zone")) made_.zone = interpret(*zone, TimeZone::named);
    if (const Option* hours = options_.find("utc_offset")) {
      made_.zone =
          TimeZone(std::chrono::round<std::chrono::seconds>(scaled_duration(*hours, std::chrono::hours{1}, 24)));
    }
    if (const Option* origin = options_.find("origin")) {
      const ParsedTime parsed = parse_time(origin->value().get(), made_.times);
      if (parsed.outcome != Outcome::kOk) origin->fail("is not a time; write one such as '2000-01-01 06:00'");
      made_.frequency.origin = parsed.time.has_offset ? made_.zone.to_local(parsed.time.instant) : parsed.time.instant;
    }
    if (const Option* start = options_.find("start_date")) made_.start = interpret(*start, rewrite_date);
    if (const Option* end = options_.find("end_date")) made_.end = interpret(*end, rewrite_date);
    const bool at_start = options_.choice<bool>("label", {{"end", false}, {"start", true}}, false);
    made_.rules = {.include_start = options_.boolean("include_start_date", at_start),
                   .include_end = options_.boolean("include_end_date", !at_start),
                   .label_at_start = at_start,
                   .wait_for_hour = options_.choice<bool>("wait_for", {{"hour", true}, {"end", false}}, !at_start)};
    if (const Option* seconds = options_.find("date_offset")) {
      made_.rules.date_offset = scaled_duration(*seconds, std::chrono::seconds{1}, 1e10);
    }
  }

  void parse_values() {
    const Option& value = options_.required("value");
    if (!value.is_record()) return add_value(input_[made_.columns.value].name, value);
    for (const auto& [name, expression] : value.pairs()) add_value(name, expression);
  }

  void add_value(const std::string& name, const Option& expression) {
    made_.value_names.push_back(name);
    const ValueExpression& value = made_.values.emplace_back(
        interpret(expression, [&](std::string_view sql) { return rewrite_value(sql, made_.recipe.measures); }));
    made_.recipe.weighted.push_back(value.weighted);
    std::vector<std::size_t>& others = made_.columns.others;
    for (const ValueExpression::Name& used : value.names) {
      if (same_name(used.name, kValueAlias) || same_name(used.name, kTimeAlias)) continue;
      const auto column = used.qualified ? input_.column(used.name, expression.name()) : input_.find(used.name);
      if (column && std::ranges::count(others, *column) == 0) others.push_back(*column);
    }
    if (others.size() > kMostOtherColumns) expression.fail("passes the limit of 64 input columns; use fewer");
  }

  void parse_fill() {
    made_.recipe.gap.longest = duration("max_gap");
    const Option* fill = options_.find("fill");
    if (fill == nullptr) return;
    made_.recipe.constant = parse_number(Value::of_text(fill->text()), {}).number;
    made_.recipe.fill = made_.recipe.constant.is_number() ? Fill::kConstant
                                                          : fill->choice<Fill>({{"null", Fill::kNull},
                                                                                {"none", Fill::kNone},
                                                                                {"previous", Fill::kPrevious},
                                                                                {"linear", Fill::kLinear}});
  }

  void parse_upkeep() {
    if (const Option* kept = options_.find("delete_input_data_after")) {
      if (parse_number(Value::of_text(kept->text()), {}).number.is_number()) {
        made_.kept_windows = kept->integer(0, 100'000);
      } else {
        made_.kept_duration = kept->duration();
      }
      if (is_trial() && (!input_.origin() || input_.origin()->type != "table")) {
        kept->fail("needs an ordinary table as input; name the table that holds the readings");
      }
    }
    made_.export_sql = options_.text("export_sql", "");
    made_.export_procedure = options_.text("export_sql_procedure", "");
    made_.track_changes = options_.boolean("track_changes", false);
    made_.lookback = duration("lookback");
    made_.live = options_.boolean("live", false);
  }

  void parse_target() {
    options_.needs("series_id", "output");
    std::vector<Column> columns;
    for (const std::size_t dimension : made_.columns.dimensions) {
      columns.push_back(input_[dimension]);
      columns.back().sources = {{&input_, dimension}};
    }
    columns.push_back(
        {.name = input_[made_.columns.time].name, .type = "TEXT", .sources = {{&input_, made_.columns.time}}});
    for (const std::string& name : made_.value_names) {
      columns.push_back({.name = name, .sources = {{&input_, made_.columns.value}}});
      for (const std::size_t other : made_.columns.others) columns.back().sources.push_back({&input_, other});
    }
    options_.has("output") ? use_output(options_.required("output"), columns) : use_own_table(columns);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& stored = (*made_.target.input)[made_.target.columns[i]];
      Column& shown = schema_.columns[schema_.add(columns[i])];
      shown.type = stored.type;
      shown.collation = stored.collation;
      shown.filters = {{made_.target.input, made_.target.columns[i]}};
    }
    if (made_.live) schema_.add({.name = "complete", .type = "INTEGER"});
    schema_.own_rowid = made_.target.rowid.has_value();
  }

  void use_own_table(std::vector<Column> columns) {
    std::vector<std::string> order;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      made_.target.columns.push_back(i);
      if (i <= made_.width()) order.push_back(quote(columns[i].name));
    }
    for (const char* name : {"rowid", "_rowid_", "oid"}) {
      if (std::ranges::any_of(columns, [&](const Column& column) { return same_name(column.name, name); })) continue;
      made_.target.rowid = columns.size();
      columns.push_back({.name = name});
      break;
    }
    made_.target.input = &context_.stored("data", std::move(columns), join(order));
  }

  void use_output(const Option& option, std::span<const Column> columns) {
    Input& output = context_.input(option);
    Target& target = made_.target = {.input = &output, .is_own = false, .times = made_.times};
    const bool is_table = output.origin() && output.origin()->type == "table";
    if (is_trial() && !is_table) option.fail("is not an ordinary table; name one, or use export_sql_procedure");
    for (const Column& column : columns) target.columns.push_back(output.column(column.name, "output"));
    if (const Option* id = options_.find("series_id")) {
      target.series = series_column(output);
      target.series_id = id_in(*id, output[*target.series]);
      if (std::ranges::count(target.columns, *target.series) > 0)
        id->fail("needs a series_column of its own; name one");
      output.restrict_to(as_sql(target.own_rows()));
    }
    const catalog::TableOrder order = is_table ? catalog::order_of(context_.connection().db(), *output.origin())
                                               : catalog::TableOrder{true, {{"rowid", ""}}};
    const bool has_rowid = order.by_rowid && !order.terms.empty();
    const std::size_t rowid = output.computed(as_sql(has_rowid ? order.terms[0].expression : "NULL"));
    if (has_rowid) target.rowid = rowid;
    if (is_table && input_.origin() && same_table(*input_.origin(), *output.origin())) check_apart(option);
  }

  static Option as_sql(const std::string& sql) { return {"output", enclose(sql, '\''), nullptr}; }

  void check_apart(const Option& output) const {
    const Target& target = made_.target;
    if (!target.series || made_.source_ids.empty()) {
      output.fail("is the input, so derived rows would be read as readings; add source_series_id and series_id");
    }
    const Collation collation = (*target.input)[*target.series].collation;
    for (const OwnedValue& id : made_.source_ids) {
      if (!same_id(id.get(), target.series_id.get(), collation)) continue;
      options_.required("series_id").fail("is also in source_series_id, in the same table; choose another id");
    }
  }

  BindContext& context_;
  Options options_;
  Input& input_;
  Schema& schema_;
  Definition made_;
};

}  // namespace

std::string Target::own_rows() const {
  std::vector<std::string> ids;
  for (const OwnedValue& id : spellings_of(series_id.get(), (*input)[series.value()].affinity())) {
    ids.push_back(literal(id.get()));
  }
  return quote(input->source_name(*series)) + (ids.size() == 1 ? " = " + ids.front() : " IN (" + join(ids) + ")");
}

OptionList derive_options() {
  return OptionList{
             {"input", "The readings: a table, a view, (SELECT ...) or another derive_series"},
             {"time_column", "The column of times; default datum_utc_dt"},
             {"value_column", "The column of readings; default datum_value"},
             {"dimensions", "Columns whose every combination is derived separately"},
             {"source_series_id", "The id of the series to read, or a list of ids to pool"},
             {"series_column", "The column of series ids; default logger_series_id"},
             {"frequency", "The distance between windows: hh, dd, wk, mm, '15mi', '6 hours', ..."},
             {"origin", "A boundary from which the others are counted; default 2000-01-01, for weeks 2000-01-03"},
             {"utc_offset", "Local time minus UTC, in hours; default 0"},
             {"time_zone", "The zone of local time, such as 'Europe/Berlin'"},
             {"input_time_zone", "The zone of input times that have no offset; default UTC"},
             {"value", "An aggregate expression in which ? is the reading, or (name='...', ...) for several"},
             {"end_date", "A window's end, as an expression in which ? is the boundary"},
             {"start_date", "A window's start, as an expression in which ? is its end"},
             {"include_start_date", "Whether a reading at a window's start is in it; default: under label=start"},
             {"include_end_date", "Whether a reading at a window's end is in it; default: under label=end"},
             {"label", "end (default) or start: the time under which a window is stored"},
             {"date_offset", "Seconds to add to the stored time"},
             {"wait_for", "hour or end: a window is complete at the next whole hour, or at its end"},
             {"max_wait", "How far a source may fall behind the newest reading before it is no longer waited for"},
             {"max_future", "How far past now a reading may lie; default '1 day'; none for no limit"},
             {"fill", "For windows with no reading: null (default), none, previous, linear or a number"},
             {"max_gap", "The longest distance between readings that is filled or interpolated"},
             {"output", "A table of yours to store the rows in"},
             {"series_id", "The id under which rows are stored in output"},
             {"delete_input_data_after", "A duration, or a number of windows, after which a run deletes readings"},
             {"export_sql", "Statements to run after rows are stored; they see NEW.first_time and NEW.last_time"},
             {"export_sql_procedure", "A table, or a view with a trigger, into which each stored row is inserted"},
             {"track_changes", "Whether triggers note late, edited and deleted readings for the next run"},
             {"lookback", "How much of the stored series each run recomputes"},
             {"live", "Whether a query also shows the windows that are not stored yet"},
             {"function_info", "Other options as one JSON object, with their names in camelCase"}} +
         number_options() + time_options() + common_options();
}

Definition parse_definition(BindContext& context, Schema& schema) { return DefinitionParser(context, schema).parse(); }

bool same_table(const Origin& one, const Origin& other) {
  return same_name(one.schema, other.schema) && same_name(one.name, other.name);
}

}  // namespace almanac::derive
