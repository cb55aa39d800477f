#include "model/definition.h"

#include <algorithm>
#include <utility>

#include "engine/aggregation/similar_labels.h"
#include "engine/columns/interval_columns.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::model {
namespace {

const OptionSpec& dimensions_option() {
  static const OptionSpec option{
      .name = "dimensions",
      .help = "The fields to group and filter by: columns, name='SQL', or name=(tree=..., parent=...)",
      .fields = {{"tree", "A joined table whose rows form a tree"},
                 {"parent", "Its column with the key of the row above"},
                 {"key", "Its column that `parent` refers to; default: the one that it is joined on"}}};
  return option;
}

void find_parts(const Syntax& condition, std::vector<const Syntax*>& parts) {
  if (!condition.is(Syntax::Kind::kOperator, "and")) return parts.push_back(&condition);
  for (const Syntax& side : condition.operands) find_parts(side, parts);
}

template <class Items, class Name>
std::size_t position_named(const Items& items, std::string_view name, const char* kind, const Name& name_of) {
  std::vector<std::string> names;
  for (const auto& item : items) {
    if (same_name(std::invoke(name_of, item), name)) return names.size();
    names.push_back(std::invoke(name_of, item));
  }
  throw Error("there is no " + std::string(kind) + " " + std::string(name) + "; " +
              (names.empty() ? "add it to the model" : suggest(name, names)));
}

}  // namespace

const OptionList& model_options() {
  static const OptionList options =
      table_options() +
      OptionList{dimensions_option(),
                 {"measures", "Named SQL over aggregates, as in (revenue='sum(qty * price)')"},
                 {"where", "SQL that the facts of every input must meet"},
                 {"parameters", "Names with defaults, as in (via=NULL), that a query may bind; write :via to use one"},
                 {"custom_period_types", "Windows of your own, as in timeseries"},
                 merge_labels_option(),
                 time_zone_option()} +
      calendar_options() + number_options() + time_options() + common_options();
  return options;
}

const std::vector<std::string>& unit_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"minute", "hour"};
    for (auto unit = static_cast<int>(Unit::kDay); unit <= static_cast<int>(Unit::kFiscalYear); ++unit)
      all.emplace_back(keyword(static_cast<Unit>(unit)));
    return all;
  }();
  return names;
}

ModelDefinition::ModelDefinition(BindContext& context)
    : options(context.options()),
      schema(context.identity().schema),
      parameters(options),
      star(context, parameters),
      calendar(options, context, with_time_zone(star.values, time_format(options))),
      merges_labels(asks_to_merge_labels(options)),
      tables(star.facts.size()) {
  if (calendar.has_table()) helpers.push_back(&context.latest_input());
  if (const Option* listed = options.find("dimensions")) {
    for (const Option& item : listed->items()) define_dimension(item);
  }
  const std::size_t dimensions = fields.size();
  for (const std::string& unit : unit_names()) {
    if (star.is_timed()) fields.push_back({Field::Kind::kUnit, Column{unit, "TEXT"}, {}, grain_named(unit)});
  }
  fields.push_back({Field::Kind::kRowId, Column{"row_id", "INTEGER"}});
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const std::string& name = fields[field].name();
    if (field_named(name) == field) continue;
    throw Error("dimensions: " + name + (field < dimensions ? " is listed twice" : " is a field of every model") +
                "; give it another name, as in my_" + name + "='" + name + "'");
  }

  RowBinder rows(star, fields, parameters, tables);
  // The dimensions come last, since they may name the others.
  for (std::size_t i = 0; i < fields.size(); ++i) rows.add_field((dimensions + i) % fields.size());
  define_zones(rows);
  define_filters(rows);
  measures = bind_measures(options.find("measures"), star, fields, rows);
  for (std::size_t fact = 0; fact < tables.size(); ++fact)
    tables[fact].complete(star.facts[fact], star.values, context, parameters);
  for (Field& field : fields) describe_dimension(field);
}

// The model's own option is for the inputs whose times are instants.
void ModelDefinition::define_zones(RowBinder& rows) {
  if (options.has("time_zone_column") && std::ranges::none_of(star.facts, &Fact::has_instants))
    options.required("time_zone_column").fail("needs an input that has a time and is no plan; give one time=...");
  for (std::size_t fact = 0; fact < tables.size(); ++fact) {
    const Fact& input = star.facts[fact];
    const Option* zone = input.has_instants() ? inherited("time_zone_column", input.record, options) : nullptr;
    if (zone == nullptr) continue;
    with_syntax({zone->name(), enclose(zone->is_quoted() ? quote(zone->text()) : zone->source(), '\''), nullptr},
                [&](const Syntax& name) { tables[fact].zone = rows.zone_column(name, fact, zone->name()); });
  }
}

void ModelDefinition::define_dimension(const Option& item) {
  const std::vector<Token> tokens = item.tokens();
  if (tokens.size() > 2 && tokens[1].is("=")) {
    const std::string name = tokens[0].unquoted();
    const Option value(item.name() + "." + name, std::string(source_of(Tokens(tokens).subspan(2))),
                       &dimensions_option());
    if (value.is_record()) return define_tree(name, value);
    fields.push_back({Field::Kind::kDimension, Column{name}, value.text()});
  } else if (tokens.size() == 3 && tokens[1].is(".")) {
    fields.push_back({Field::Kind::kDimension, Column{tokens[2].unquoted()}, item.source()});
  } else {
    for (const std::string& name : item.names()) fields.push_back({Field::Kind::kDimension, Column{name}, quote(name)});
  }
}

void ModelDefinition::define_tree(const std::string& name, const Option& written) {
  const Options record = written.record();
  const Option& table = record.required("tree");
  std::size_t position = 0;
  const std::string problem =
      sqlite::problem_of([&] { position = position_named(star.joins, table.text(), "join", &Join::alias); });
  if (!problem.empty()) table.fail(problem);
  const Join& join = star.joins[position];
  if (join.versions != ManyToOneJoin::Versions::kNone)
    table.fail("has versions, and a tree has one row for each key; join its present rows under another name");

  const auto linked =
      std::ranges::find_if(star.facts, [&](const Fact& fact) { return fact.links[position].has_value(); });
  const std::vector<std::size_t> keys = linked->links[position].value_or(Link{}).own_keys;
  if (keys.size() != 1 && !join.table->missing()) record.required("key");
  const std::size_t parent = join.table->column(record.required("parent"));
  const std::size_t key =
      record.has("key") ? join.table->column(record.required("key")) : (keys.empty() ? parent : keys[0]);
  join.table->collation(key);
  Column column = (*join.table)[key];
  column.name = name;
  column.sources = {{join.table, key}, {join.table, parent}};
  fields.push_back({Field::Kind::kTree, std::move(column), written.source(), {}, position, key, parent});
}

// As in timeseries, a part that holds a parameter and does not name the time is a slicer.
void ModelDefinition::define_filters(RowBinder& rows) {
  for (std::size_t fact = 0; fact < tables.size(); ++fact) {
    for (const Option* where : {options.find("where"), star.facts[fact].record.find("where")}) {
      if (where == nullptr) continue;
      with_syntax(*where, [&](const Syntax& condition) {
        std::vector<const Syntax*> parts;
        find_parts(condition, parts);
        for (const Syntax* part : parts) {
          const Option sql(where->name(), enclose(rows.bound(*part, {{fact}, where->name()}), '\''), nullptr);
          const bool has_parameter =
              std::ranges::any_of(tokenize(part->source), [](const Token& each) { return each.is(":"); });
          const bool reads_time = rows.reading({part}, fact).value_or(RowBinder::Reading{}).reads_time;
          tables[fact].filters.push_back({sql, has_parameter && !reads_time});
        }
      });
    }
  }
}

// The first input that has it gives its collation. Its values are numbers if they are in any input.
void ModelDefinition::describe_dimension(Field& field) const {
  if (field.kind == Field::Kind::kUnit) {
    for (const Fact& fact : star.facts) {
      if (fact.time && (fact.has_instants() || !field.grain.length))
        field.column.sources.push_back({fact.table, *fact.time});
    }
  }
  if (field.kind != Field::Kind::kDimension) return;
  bool is_first = true;
  for (const FactTable& table : tables) {
    const std::optional<std::size_t> position = table.find(field.name());
    if (!position) continue;
    const Column& own = table.columns[*position].column;
    Column& shown = field.column;
    if (std::exchange(is_first, false)) {
      shown = {.name = shown.name, .type = own.type, .collation = own.collation};
    } else if (own.affinity() != shown.affinity()) {
      shown.type = own.affinity() == Affinity::kNumeric || shown.affinity() == Affinity::kNumeric ? "NUMERIC" : "";
    }
    shown.sources.insert(shown.sources.end(), own.sources.begin(), own.sources.end());
  }
}

std::size_t ModelDefinition::field_named(std::string_view name) const {
  const auto is_named = [&](const ModelMeasure& measure) { return same_name(measure.name, name); };
  if (std::ranges::any_of(measures, is_named))
    throw Error(std::string(name) + " is a measure, and no field; select it as a column");
  return position_named(fields, name, "field", &Field::name);
}

std::size_t ModelDefinition::measure_named(std::string_view name) const {
  return position_named(measures, name, "measure", &ModelMeasure::name);
}

}  // namespace almanac::model
