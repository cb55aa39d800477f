#include "derive/binding/definition.h"

#include <algorithm>
#include <cmath>

#include "derive/binding/options.h"
#include "derive/binding/series_compilers.h"
#include "derive/series_id.h"
#include "engine/catalog/catalog.h"
#include "engine/core/format.h"
#include "options/formats.h"
#include "values/key.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// What parse() makes of the option's text. Its errors name the option.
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

class SeriesDefinitionParser {
 public:
  SeriesDefinitionParser(BindContext& context, Schema& schema)
      : context_(context),
        options_(with_function_info(context.connection().db(), context.options())),
        input_(context.input(options_.required("input"))),
        schema_(schema) {}

  SeriesDefinition parse() {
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

  Time time_in(const Option& option) const {
    const ParsedTime parsed = parse_time(option.value().get(), made_.plain_times());
    if (parsed.outcome != Outcome::kOk) option.fail("is not a time; write one such as '2000-01-01 06:00'");
    return parsed.time;
  }

  void parse_columns() {
    made_.columns.time = input_.column(options_.text("time_column", kTimeAlias), "time_column");
    made_.columns.value = input_.column(options_.text("value_column", kValueAlias), "value_column");
    made_.columns.dimensions = input_.columns(options_.find("dimensions"));
    made_.numbers = number_format(options_);
    made_.times = time_format(options_);
    if (made_.times.encoding.kind == TimeEncoding::kNumber) {
      options_.required("time_format").fail("has no clock to cut into windows; use unixepoch to count in seconds");
    }
    if (const Option* outages = options_.find("outage_values")) {
      static const OptionList kDeclared = number_options();
      Options spelled("", kDeclared);
      for (const char* name : {"decimal_mark", "unit_marks", "negative_marks"}) {
        if (const Option* given = options_.find(name)) spelled.add(name, given->source());
      }
      spelled.add("missing_values", outages->source());
      made_.outages = number_format(spelled);
    }
    if (const Option* least = options_.find("min_time")) {
      const Time time = time_in(*least);
      made_.min_time = time.has_offset ? time.instant : made_.input_zone().first_reaching(time.instant);
    }
    if (!same_name(trim(options_.text("max_future", "")), "none")) {
      made_.max_future = duration("max_future").value_or(CalendarDuration{.fixed = std::chrono::days{1}});
    }
    made_.rules.max_wait = duration("max_wait");
  }

  void parse_sources() {
    constexpr std::size_t kMostSources = 10'000;
    const Option* ids = options_.find("source_series_id");
    if (ids == nullptr) {
      if (!options_.has("series_column") || options_.has("series_id")) return;
      const std::optional<std::size_t> named = input_.find(options_.text("series_column", ""));
      if (named && std::ranges::count(made_.columns.dimensions, *named) > 0) return;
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
    made_.rules.sources = static_cast<std::uint16_t>(made_.source_ids.size());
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
    if (const Option* column = options_.find("time_zone_column")) made_.columns.zone = input_.column(*column);
    made_.wall_clock = options_.boolean("wall_clock", false);
    if (const Option* origin = options_.find("origin")) {
      const Time time = time_in(*origin);
      if (time.has_offset && made_.columns.zone) origin->fail("is a time on each series' own clock; give it no offset");
      made_.frequency.origin = time.has_offset ? made_.zone.to_local(time.instant) : time.instant;
    }
    made_.sets_edges = options_.has("include_start_date") || options_.has("include_end_date");
    const bool at_start = options_.choice<bool>("label", {{"end", false}, {"start", true}}, false);
    made_.edges = {.include_start = options_.boolean("include_start_date", at_start),
                   .include_end = options_.boolean("include_end_date", !at_start),
                   .label_at_start = at_start,
                   .wait_for_hour = options_.choice<bool>("wait_for", {{"hour", true}, {"end", false}}, !at_start)};
    if (const Option* seconds = options_.find("date_offset")) {
      made_.edges.date_offset = scaled_duration(*seconds, std::chrono::seconds{1}, 1e10);
    }
  }

  void parse_values() {
    const RowFormulas reading{&input_, made_.numbers, on_clock(made_.times, made_.zone), {made_.columns.time}};
    made_.expressions =
        parse_expressions(context_, options_, reading, {made_.columns.value, made_.columns.zone}, made_.rules);
    made_.value_names = made_.expressions.names;
    made_.columns.others = made_.expressions.columns;
    made_.reads_other_tables = made_.expressions.reads_tables;
    for (const char* name : {"value", "where", "start_date", "end_date"}) {
      const Option* option = options_.find(name);
      if (option == nullptr) continue;
      if (option->is_record()) {
        for (const auto& [value, sql] : option->pairs()) made_.sql_options.push_back(sql.text());
      } else {
        made_.sql_options.push_back(option->text());
      }
    }
  }

  static void set_fill(const Option& fill, ValueRule& rule) {
    rule.constant = parse_number(Value::of_text(fill.text()), {}).number;
    rule.fill = rule.constant.is_number() ? FillKind::kConstant
                                          : fill.choice<FillKind>({{"null", FillKind::kNull},
                                                                   {"none", FillKind::kNull},
                                                                   {"previous", FillKind::kPrevious},
                                                                   {"linear", FillKind::kLinear}});
  }

  void parse_fill() {
    made_.rules.gap.longest = duration("max_gap");
    const Option* fill = options_.find("fill");
    if (fill == nullptr) return;
    const auto is_none = [](const Option& option) { return same_name(trim(option.text()), "none"); };
    std::vector<ValueRule>& rules = made_.rules.values;
    if (!fill->is_record()) {
      made_.rules.keeps_empty = !is_none(*fill);
      for (ValueRule& rule : rules) {
        set_fill(*fill, rule);
        // A neighbour's count would be readings that were never taken.
        if (rule.is_count && rule.fill != FillKind::kConstant) rule.fill = FillKind::kNull;
      }
      return;
    }
    const std::vector<std::string>& names = made_.value_names;
    for (const std::pair<std::string, Option>& pair : fill->pairs()) {
      const auto named =
          std::ranges::find_if(names, [&](const std::string& name) { return same_name(name, pair.first); });
      if (named == names.end()) fill->fail("there is no value " + pair.first + "; " + suggest(pair.first, names));
      if (is_none(pair.second)) pair.second.fail("leaves out whole rows; write fill=none, or null for one value");
      set_fill(pair.second, rules[static_cast<std::size_t>(named - names.begin())]);
    }
  }

  void parse_upkeep() {
    if (const Option* kept = options_.find("delete_input_data_after")) {
      if (parse_number(Value::of_text(kept->text()), {}).number.is_number()) {
        made_.kept_windows = kept->integer(0, 100'000);
      } else {
        made_.kept_duration = kept->duration();
      }
    }
    made_.export_sql = options_.text("export_sql", "");
    made_.export_procedure = options_.text("export_sql_procedure", "");
    made_.track_changes = options_.boolean("track_changes", true);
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
      if (made_.live && i < made_.width()) shown.filters.push_back({&input_, made_.columns.dimensions[i]});
    }
    if (made_.converts_times()) {
      Column& time = schema_.columns[made_.width()];
      time.type = made_.times.encoding.kind == TimeEncoding::kJulianDay ? "REAL" : "NUMERIC";
      time.filters.clear();
    }
    if (made_.live) schema_.add({.name = "complete", .type = "INTEGER"});
    schema_.own_rowid = made_.target.rowid.has_value();
  }

  void use_own_table(std::vector<Column> columns) {
    std::vector<std::string> order;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      made_.target.columns.push_back(i);
      // An input may be made anew with other types, while the stored columns keep theirs.
      if (i < made_.width() && context_.mode() == BindContext::Mode::kStored) {
        const Identity& identity = context_.identity();
        columns[i] = as_stored(context_.connection().db(), identity.schema, identity.companion("data"), columns[i]);
      }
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
    OutputTable& target = made_.target = {.input = &output, .is_own = false, .times = made_.plain_times()};
    const bool is_table = output.origin() && output.origin()->type == "table";
    if (is_trial() && !is_table) option.fail("is not an ordinary table; name one, or use export_sql_procedure");
    for (const Column& column : columns) target.columns.push_back(output.column(column.name, "output"));
    if (const Option* id = options_.find("series_id")) {
      target.series = series_column(output);
      target.series_id = id_in(*id, output[*target.series]);
      if (std::ranges::count(target.columns, *target.series) > 0)
        id->fail("needs a series_column of its own; name one");
      output.restrict_to(target.own_rows());
    }
    const catalog::TableOrder order = is_table ? catalog::order_of(context_.connection().db(), *output.origin())
                                               : catalog::TableOrder{true, {{"rowid", ""}}};
    const bool has_rowid = order.by_rowid && !order.terms.empty();
    const std::size_t rowid = output.own_column(has_rowid ? order.terms[0].expression : "NULL");
    if (has_rowid) target.rowid = rowid;
    if (is_table && input_.origin() && same_table(*input_.origin(), *output.origin())) check_apart(option);
  }

  void check_apart(const Option& output) const {
    const OutputTable& target = made_.target;
    if (!target.series || made_.source_ids.empty()) {
      output.fail("is the input, so derived rows would be read as readings; add source_series_id and series_id");
    }
    const Collation collation = target.input->collation(*target.series);
    for (const OwnedValue& id : made_.source_ids) {
      if (!same_id(id.get(), target.series_id.get(), collation)) continue;
      options_.required("series_id").fail("is also in source_series_id, in the same table; choose another id");
    }
  }

  BindContext& context_;
  Options options_;
  Input& input_;
  Schema& schema_;
  SeriesDefinition made_;
};

}  // namespace

std::string OutputTable::own_rows() const {
  std::vector<std::string> ids;
  for (const OwnedValue& id : spellings_of(series_id.get(), (*input)[series.value()].affinity())) {
    ids.push_back(literal(id.get()));
  }
  return quote(input->source_name(*series)) + (ids.size() == 1 ? " = " + ids.front() : " IN (" + join(ids) + ")");
}

SeriesDefinition parse_definition(BindContext& context, Schema& schema) {
  return SeriesDefinitionParser(context, schema).parse();
}

}  // namespace almanac::derive
