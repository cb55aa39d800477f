#include "model/star.h"

#include <algorithm>
#include <utility>

#include "engine/catalog/catalog.h"
#include "engine/columns/calendar_options.h"
#include "engine/columns/interval_columns.h"
#include "engine/formulas/option_compiler.h"
#include "model/value_options.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::model {
namespace {

OptionList fact_time_options() {
  return {{"time", "The column with each fact's time or month"},
          {"input_unit", "The unit of the periods that the time column stands for, such as week for 202405"},
          {"time_zone_column", "The column, of the input or of a join, with each fact's own time_zone"}};
}

// The joined table's column, and the fact's.
std::pair<WrittenName, WrittenName> sides_of(const Option& item) {
  const std::vector<Token> tokens = item.tokens();
  const std::vector<Tokens> sides = split(tokens, "=");
  const std::optional<WrittenName> own = WrittenName::of(sides.front());
  const std::optional<WrittenName> other = WrittenName::of(sides.back());
  if (sides.size() > 2 || !own || !other)
    item.fail("matches no two columns; write a name that both have, or (id = product_id) with the join's on the left");
  return {*own, *other};
}

// A foreign key knows a column by its present name.
std::optional<std::size_t> column_now_named(Input& table, std::string_view name) {
  for (std::size_t column = 0; column < table.size(); ++column) {
    if (same_name(table.source_name(column), name)) return table.find(table[column].name);
  }
  return std::nullopt;
}

}  // namespace

OptionList table_options() {
  const OptionList shared{{"table", "The table, view or (SELECT ...)"},
                          {"as", "Its name in SQL; default: the table's name"},
                          {"where", "SQL that the rows of this table must meet"}};
  const OptionList values = interval_options() + value_options();
  const OptionList input{{"plan", "true: a budget, whose periods are spread over their days"}};
  const OptionList join{{"on", "A column that both have, or (id = product_id); default: the one foreign key"},
                        {"time", "The column from whose time on a row holds, until a later one of its key"},
                        {"optional", "true: a fact that finds no row has NULL in aggregates too, and is no error"}};
  return OptionList{{.name = "input",
                     .help = "A table, view or (SELECT ...) of facts, or a record; there may be several",
                     .repeated = true,
                     .fields = shared + input + fact_time_options() + values},
                    {.name = "join",
                     .help = "A table that has at most one row for each fact, or a record; there may be several",
                     .repeated = true,
                     .fields = shared + join + values},
                    bounds_option()} +
         fact_time_options();
}

std::optional<WrittenName> WrittenName::of(Tokens tokens) {
  const bool is_qualified = tokens.size() == 3 && tokens[1].is(".");
  if ((tokens.size() != 1 && !is_qualified) || tokens.back().kind == Token::Kind::kSymbol) return std::nullopt;
  return WrittenName{is_qualified ? tokens[0].unquoted() : "", tokens.back().unquoted()};
}

TimeFormat StarTable::times(const Options& values) const {
  return time_format(record, with_time_zone(values, time_format(values)));
}

Star::Star(BindContext& context, const Parameters& parameters) : values(values_in(context.options())) {
  context.options().required("input");
  for (const Option& source : context.options().all("input")) define_fact(context, source);
  for (const Option& source : context.options().all("join")) define_join(context, source, parameters);
}

std::vector<const StarTable*> Star::tables() const {
  std::vector<const StarTable*> all;
  for (const Fact& fact : facts) all.push_back(&fact);
  for (const Join& join : joins) all.push_back(&join);
  return all;
}

bool Star::is_timed() const { return std::ranges::any_of(facts, &Fact::is_timed); }

StarTable Star::define_table(BindContext& context, const Option& source, const std::string& unnamed) const {
  const Options record = source.is_record() ? source.record() : Options();
  Input& table = context.input(source.is_record() ? record.required("table") : source);
  StarTable made{&table, record.text("as", table.name().empty() ? unnamed : table.name()), record,
                 number_format(record, number_format(context.options()))};
  if (std::ranges::any_of(tables(), [&](const StarTable* other) { return same_name(other->alias, made.alias); }))
    source.fail("another table is named " + made.alias + " too; name one with (table=..., as=...)");
  return made;
}

void Star::define_fact(BindContext& context, const Option& source) {
  const Options& options = context.options();
  Fact fact{define_table(context, source, "input" + std::to_string(facts.size() + 1))};
  const Options& record = fact.record;
  record.exclusive("time", "from");
  record.exclusive("time", "to");
  fact.is_plan = record.boolean("plan", false);
  fact.holds_intervals = !record.has("time") && IntervalColumns(record, values, *fact.table).exist();
  if (const Option* time = inherited("time", record, options); time != nullptr && !fact.holds_intervals) {
    fact.time = fact.table->column(*time);
    if (const Option* unit = inherited("input_unit", record, options)) fact.unit = unit_of(*unit);
  }
  if (fact.is_timed()) require_dates(record.has("time_format") ? record : options, fact.times(values));
  for (const std::string_view name : {"plan", "input_unit"}) {
    if (!fact.time && record.has(name)) record.required(name).fail("needs the option time; add it");
  }
  if (!fact.has_instants() && record.has("time_zone_column"))
    record.required("time_zone_column").fail("needs the option time, and no plan or input_unit; leave it out");
  facts.push_back(std::move(fact));
}

void Star::define_join(BindContext& context, const Option& source, const Parameters& parameters) {
  using enum ManyToOneJoin::Versions;
  Join join{define_table(context, source, "join" + std::to_string(joins.size() + 1))};
  const Options& record = join.record;
  record.exclusive("time", "from");
  record.exclusive("time", "to");
  join.is_optional = record.boolean("optional", false);
  if (const Option* time = record.find("time")) {
    join.time = join.table->column(*time);
    join.versions = kLatest;
  } else if (IntervalColumns(record, values, *join.table).exist()) {
    join.versions = kIntervals;
  }
  join.formulas = {join.table, join.numbers, join.times(values), {}, join.alias};
  join.formulas.first_column_slot = parameters.size();
  if (join.time) join.formulas.time_columns = {*join.time};
  if (const Option* where = record.find("where")) {
    join.where = compile_option(*where, [&](const Syntax& condition) {
      return RowCompiler(join.formulas, context, *where, &parameters).number(condition);
    });
  }

  std::string problem = "no foreign key leads to " + join.alias + "; say which columns match with on=(id = ...)";
  bool is_linked = false;
  for (std::size_t fact = 0; fact < facts.size(); ++fact) {
    std::optional<Link> link = record.has("on") ? link_by_names(fact, join, record.required("on"), problem)
                                                : link_by_foreign_key(context.connection().db(), fact, join);
    if (link && join.versions != kNone && !facts[fact].is_timed()) {
      problem = join.alias + " has versions, and " + facts[fact].alias + " no time to choose one by; give it time=...";
      link.reset();
    }
    is_linked |= link.has_value();
    facts[fact].links.push_back(std::move(link));
  }
  if (!is_linked) source.fail(problem);
  joins.push_back(std::move(join));
}

std::optional<Link> Star::link_by_names(std::size_t fact, const Join& join, const Option& on,
                                        std::string& lacking) const {
  Link link;
  for (const Option& item : on.items()) {
    const auto [own, other] = sides_of(item);
    if (!own.qualifier.empty() && !same_name(own.qualifier, join.alias))
      item.fail("has " + own.qualifier + " on the left; put the column of " + join.alias + " there");
    link.own_keys.push_back(join.table->column(own.name, on.name()));
    join.table->collation(link.own_keys.back());
    const std::optional<StarColumn> key = find(fact, other.qualifier, other.name);
    if (!key) {
      lacking = "no input or earlier join has the column " + other.name + "; " + advice(other.qualifier, other.name);
      return std::nullopt;
    }
    table_of(fact, key->join).table->collation(key->column);
    link.keys.push_back(*key);
  }
  return link;
}

// A definition whose table is gone is never read, so any link will do for it.
std::optional<Link> Star::link_by_foreign_key(sqlite::Database db, std::size_t fact, const Join& join) const {
  std::vector<std::optional<std::size_t>> children{std::nullopt};
  for (std::size_t earlier = 0; earlier < joins.size(); ++earlier) {
    if (facts[fact].links[earlier]) children.emplace_back(earlier);
  }
  std::vector<Link> found;
  for (const std::optional<std::size_t> position : children) {
    Input& child = *table_of(fact, position).table;
    if (child.missing() || join.table->missing()) return Link{};
    if (!child.origin() || !join.table->origin()) continue;
    for (const catalog::ColumnPairs& pairs : catalog::foreign_keys(db, *child.origin(), *join.table->origin())) {
      Link link;
      for (const auto& [in_child, in_parent] : pairs) {
        const std::optional<std::size_t> key = column_now_named(child, in_child);
        const std::optional<std::size_t> own = column_now_named(*join.table, in_parent);
        if (!key || !own) break;
        link.keys.push_back({position, *key});
        link.own_keys.push_back(*own);
      }
      // One that was added later has columns that the model does not know.
      if (link.keys.size() == pairs.size()) found.push_back(std::move(link));
    }
  }
  if (found.size() > 1)
    throw Error("join: several foreign keys lead to " + join.alias + "; say which columns match with on=(id = ...)");
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::optional<StarColumn> Star::find(std::size_t fact, std::string_view qualifier, std::string_view name) const {
  std::vector<StarColumn> found;
  const auto look_in = [&](std::optional<std::size_t> join) {
    const StarTable& table = table_of(fact, join);
    if (!qualifier.empty() && !same_name(qualifier, table.alias)) return;
    if (const std::optional<std::size_t> column = table.table->find(name)) found.push_back({join, *column});
  };
  look_in(std::nullopt);
  for (std::size_t join = 0; join < joins.size(); ++join) {
    const std::optional<Link>& link = facts[fact].links[join];
    if (!link) continue;
    bool is_matched = false;
    for (std::size_t key = 0; qualifier.empty() && key < link->keys.size(); ++key) {
      is_matched |= same_name((*joins[join].table)[link->own_keys[key]].name, name) &&
                    same_name(column_of(fact, link->keys[key]).name, name);
    }
    if (!is_matched) look_in(join);
  }
  if (found.size() <= 1) return found.empty() ? std::nullopt : std::optional(found[0]);
  const std::string& first = table_of(fact, found[0].join).alias;
  throw Error("both " + first + " and " + table_of(fact, found[1].join).alias + " have a column " + std::string(name) +
              "; say which, as in " + first + "." + std::string(name));
}

std::string Star::advice(std::string_view qualifier, std::string_view name, std::vector<std::string> others) const {
  std::vector<std::string> aliases;
  if (!qualifier.empty()) others.clear();
  for (const StarTable* each : tables()) {
    aliases.push_back(each->alias);
    if (!qualifier.empty() && !same_name(qualifier, each->alias)) continue;
    for (std::size_t column = 0; column < each->table->size(); ++column) {
      const std::string& own = (*each->table)[column].name;
      if (!each->table->is_computed(column) && std::ranges::count(others, own) == 0) others.push_back(own);
    }
  }
  return others.empty() ? suggest(qualifier, aliases) : suggest(name, others);
}

}  // namespace almanac::model
