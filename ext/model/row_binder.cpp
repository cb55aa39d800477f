#include "model/row_binder.h"

#include <algorithm>
#include <utility>

#include "engine/formulas/option_compiler.h"
#include "engine/formulas/sql_calls.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::model {
namespace {

using Replacements = std::vector<std::pair<std::string_view, std::string>>;

void find_replacements(const Syntax& node, const Syntax* parent, const Respelling& replace, Replacements& found) {
  if (std::optional<std::string> text = replace(node, parent)) {
    if (*text != node.source) found.emplace_back(node.source, " " + *text + " ");
    return;
  }
  for (const std::vector<Syntax>* parts : {&node.operands, &node.order, &node.filter}) {
    for (const Syntax& part : *parts) find_replacements(part, &node, replace, found);
  }
}

std::string written_name(const Syntax& name) {
  return name.qualifier.empty() ? name.name : name.qualifier + "." + name.name;
}

std::string cell_meaning(const std::string& written, RowNeed need = RowNeed::kNever, bool as_number = false) {
  return std::to_string(static_cast<int>(need)) + (as_number ? " number " : " cell ") + to_lower(written);
}

bool is_subquery(const Syntax& node) {
  return node.kind == Syntax::Kind::kQuery || node.kind == Syntax::Kind::kInQuery;
}

bool has_own_numbers(const StarTable& table) {
  return std::ranges::any_of(number_options(), [&](const OptionSpec& each) { return table.record.has(each.name); });
}

bool takes_text(const Syntax* parent) {
  if (parent->name == "||") return true;
  const auto is_text = [](const Syntax& side) {
    return side.kind == Syntax::Kind::kLiteral && side.literal.get().is_text();
  };
  return parent->kind != Syntax::Kind::kCase && std::ranges::any_of(parent->operands, is_text);
}

}  // namespace

std::string respelled(const Syntax& root, const Respelling& replace) {
  Replacements found;
  find_replacements(root, nullptr, replace, found);
  std::ranges::sort(found, {}, [](const auto& each) { return each.first.data(); });
  Splicer made(root.source);
  for (const auto& [part, text] : found) made.replace(part, text);
  return std::string(trim(made.result()));
}

void with_syntax(const Option& option, const std::function<void(const Syntax&)>& use) {
  compile_option(option, [&](const Syntax& syntax) {
    use(syntax);
    return NodeId{0};
  });
}

RowBinder::RowBinder(const Star& star, const std::vector<Field>& fields, const Parameters& parameters,
                     std::vector<FactTable>& tables)
    : star_(star), fields_(fields), parameters_(parameters), tables_(tables), is_added_(fields.size()) {
  for (const Field& field : fields) {
    taken_.insert(to_lower(field.name()));
    const std::optional<WrittenName> bare = WrittenName::of(tokenize(field.sql));
    if (bare && bare->qualifier.empty() && same_name(bare->name, field.name()))
      names_[cell_meaning(field.name())] = field.name();
  }
  for (std::size_t fact = 0; fact < tables.size(); ++fact) {
    add(fact, std::string(kTimeColumn), {FactColumn::Kind::kTime, {}});
    const Fact& input = star.facts[fact];
    if (!input.time) continue;
    const std::string& own = (*input.table)[*input.time].name;
    const std::string name = name_for(cell_meaning(input.alias + "." + own), {own, input.alias + "." + own});
    add(fact, name, cell(fact, {std::nullopt, *input.time}, RowNeed::kNever));
    tables[fact].time = tables[fact].find(name);
  }
}

std::string RowBinder::name_for(const std::string& meaning, const std::vector<std::string>& choices) {
  const auto [entry, is_new] = names_.try_emplace(meaning);
  for (std::size_t i = 0; is_new; ++i) {
    entry->second = i < choices.size() ? choices[i] : choices.back() + ":" + std::to_string(i);
    if (taken_.insert(to_lower(entry->second)).second) break;
  }
  return entry->second;
}

void RowBinder::add(std::size_t fact, const std::string& name, FactColumn column) {
  if (tables_[fact].find(name)) return;
  column.column.name = name;
  tables_[fact].columns.push_back(std::move(column));
}

FactColumn RowBinder::cell(std::size_t fact, StarColumn source, RowNeed need) const {
  Column column = star_.column_of(fact, source);
  column.sources = {{star_.table_of(fact, source.join).table, source.column}};
  return {FactColumn::Kind::kCell, std::move(column), source, source.join ? need : RowNeed::kNever};
}

std::string RowBinder::spell(const std::string& name, const RowUse& use) const {
  return (use.names_input ? quote(star_.facts[use.facts[0]].alias) + "." : "") + quote(name);
}

std::optional<std::size_t> RowBinder::field_named(const Syntax& name) const {
  for (std::size_t field = 0; name.qualifier.empty() && field < fields_.size(); ++field) {
    if (is_added_[field] && same_name(fields_[field].name(), name.name)) return field;
  }
  return std::nullopt;
}

std::optional<std::size_t> RowBinder::joined_table(std::size_t fact, std::string_view alias) const {
  for (std::size_t join = 0; join < star_.joins.size(); ++join) {
    if (star_.facts[fact].links[join] && same_name(star_.joins[join].alias, alias)) return join;
  }
  return std::nullopt;
}

// A column goes before a field of its name.
bool RowBinder::read_name(const Syntax& name, std::size_t fact, Reading& into) const {
  const Fact& input = star_.facts[fact];
  if (name.name == "*") {
    const std::optional<std::size_t> join = joined_table(fact, name.qualifier);
    if (!name.qualifier.empty()) into.tables.insert(join);
    return join || name.qualifier.empty() || same_name(name.qualifier, input.alias);
  }
  if (const std::optional<StarColumn> source = star_.find(fact, name.qualifier, name.name)) {
    into.tables.insert(source->join);
    into.columns.emplace(to_lower(written_name(name)), *source);
    into.reads_time |= !source->join && input.time == source->column;
    return true;
  }
  const std::optional<std::size_t> position = field_named(name);
  if (!position || !tables_[fact].find(name.name)) return false;
  const Field& field = fields_[*position];
  if (field.kind == Field::Kind::kDimension) {
    const std::string sql = in_sqlite_spelling(field.sql);
    const Syntax* lacking = nullptr;
    return read(parse_expression(sql), fact, into, lacking);
  }
  into.tables.insert(field.kind == Field::Kind::kTree ? std::optional(field.join) : std::nullopt);
  return true;
}

bool RowBinder::read(const Syntax& sql, std::size_t fact, Reading& into, const Syntax*& lacking) const {
  sql.walk([&](const Syntax& node) {
    if (node.kind == Syntax::Kind::kQuery) into.tables.insert(std::nullopt);
    if (lacking == nullptr && node.kind == Syntax::Kind::kName && !read_name(node, fact, into)) lacking = &node;
    return lacking == nullptr;
  });
  return lacking == nullptr;
}

std::optional<RowBinder::Reading> RowBinder::reading(const std::vector<const Syntax*>& parts, std::size_t fact) const {
  Reading all;
  const Syntax* lacking = nullptr;
  const bool has_all = std::ranges::all_of(parts, [&](const Syntax* part) { return read(*part, fact, all, lacking); });
  return has_all ? std::optional(all) : std::nullopt;
}

void RowBinder::refuse(const std::vector<const Syntax*>& parts, std::size_t fact) const {
  const Syntax* lacking = nullptr;
  std::vector<std::string> names;
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    if (is_added_[field] && fields_[field].kind != Field::Kind::kUnit) names.push_back(fields_[field].name());
  }
  for (const Syntax* part : parts) {
    part->walk([&](const Syntax& node) {
      bool is_known = node.kind != Syntax::Kind::kName;
      for (std::size_t each = 0; !is_known && each < tables_.size(); ++each)
        is_known = reading({&node}, each).has_value();
      if (is_known) return true;
      throw Error("there is no column " + written_name(node) + "; " + star_.advice(node.qualifier, node.name, names));
    });
    if (Reading unused; lacking == nullptr) read(*part, fact, unused, lacking);
  }
  throw Error(written_name(*lacking) + " is not of " + star_.facts[fact].alias +
              " or a table that is joined to it; each input is read by itself, so keep its SQL to its own columns");
}

std::string RowBinder::bound(const Syntax& sql, const RowUse& use) {
  for (const std::size_t fact : use.facts) {
    if (!reading({&sql}, fact)) refuse({&sql}, fact);
  }
  return respelled(sql, [&](const Syntax& node, const Syntax* parent) -> std::optional<std::string> {
    if (is_subquery(node)) return bind_subquery(node, use);
    if (node.kind == Syntax::Kind::kName) return bind_name(node, parent, use);
    return bind_tree_test(node, use);
  });
}

std::optional<std::size_t> RowBinder::field_meant(const Syntax& name, const RowUse& use) const {
  const auto has_column = [&](std::size_t fact) { return star_.find(fact, name.qualifier, name.name).has_value(); };
  if (name.kind != Syntax::Kind::kName || std::ranges::all_of(use.facts, has_column)) return std::nullopt;
  return field_named(name);
}

// A dimension is written out, since what its columns need of a join depends on where it stands.
std::string RowBinder::bind_name(const Syntax& name, const Syntax* parent, const RowUse& use) {
  if (name.name == "*") return std::string(name.source);
  const std::optional<std::size_t> position = field_meant(name, use);
  if (!position) return bind_cell(name, parent == nullptr ? use.is_number : !takes_text(parent), use);
  const Field& field = fields_[*position];
  if (field.kind == Field::Kind::kTree) {
    throw Error(field.name() + " is a tree, in which a fact has several values; compare it with literals, as in " +
                field.name() + " IN (3, 4)");
  }
  if (field.kind != Field::Kind::kDimension) return spell(field.name(), use);
  const std::string sql = in_sqlite_spelling(field.sql);
  const Syntax value = parse_expression(sql);
  return value.kind == Syntax::Kind::kName ? bind_name(value, parent, use) : "(" + bound(value, use) + ")";
}

std::string RowBinder::bind_cell(const Syntax& name, bool as_number, const RowUse& use) {
  std::vector<FactColumn> columns;
  for (const std::size_t fact : use.facts) {
    const StarColumn source = star_.find(fact, name.qualifier, name.name).value_or(StarColumn{});
    FactColumn& column = columns.emplace_back(cell(fact, source, use.need));
    column.as_number =
        as_number && source.join && (has_own_numbers(star_.joins[*source.join]) || has_own_numbers(star_.facts[fact]));
    if (column.as_number) column.column.type.clear();
  }
  const std::size_t first = use.facts[0];
  const auto is_time = [&](std::size_t i) {
    const FactTable& table = tables_[use.facts[i]];
    return table.time && columns[i].source == table.columns[*table.time].source;
  };
  std::string wide;
  if (columns.size() == 1 && is_time(0)) {
    wide = tables_[first].columns[*tables_[first].time].column.name;
  } else {
    const std::string written = written_name(name);
    const RowNeed need = std::ranges::max(columns, {}, &FactColumn::need).need;
    wide = name_for(cell_meaning(written, need, std::ranges::any_of(columns, &FactColumn::as_number)),
                    {written, star_.table_of(first, columns[0].source.join).alias + "." + name.name});
    for (std::size_t i = 0; i < columns.size(); ++i) add(use.facts[i], wide, std::move(columns[i]));
  }
  return !use.names_input && name.qualifier.empty() && wide == name.name ? std::string(name.source) : spell(wide, use);
}

// It runs in the view of the input, or of the one joined table whose columns it seeks.
std::string RowBinder::bind_subquery(const Syntax& query, const RowUse& use) {
  const std::string sql = with_parameters(
      query.source, [&](const std::string& name) { return ViewArguments::sql(parameters_.position(name)); });
  const std::string name = name_for(cell_meaning("", use.need) + sql, {"(subquery)"});
  for (const std::size_t fact : use.facts) {
    const Reading read = reading({&query}, fact).value_or(Reading{});
    const std::optional<std::size_t> join = read.tables.size() == 1 ? *read.tables.begin() : std::nullopt;
    add(fact, name, cell(fact, {join, star_.table_of(fact, join).table->computed(sql, use.option)}, use.need));
  }
  return spell(name, use);
}

std::optional<std::string> RowBinder::bind_tree_test(const Syntax& test, const RowUse& use) {
  if (!test.is(Syntax::Kind::kOperator, "=") && !test.is(Syntax::Kind::kOperator, "in")) return std::nullopt;
  const std::optional<std::size_t> field = field_meant(test.operands[0], use);
  const std::vector<Token> tokens = tokenize(test.source);
  if (!field || fields_[*field].kind != Field::Kind::kTree || tokens.empty() ||
      std::ranges::any_of(tokens, [](const Token& token) { return token.is("not"); }))
    return std::nullopt;
  const Field& tree = fields_[*field];
  FieldCondition condition{FieldCondition::Kind::kIn, tree.column.collation};
  for (const Syntax& value : std::span(test.operands).subspan(1)) {
    if (value.kind != Syntax::Kind::kLiteral) return std::nullopt;
    condition.values.push_back(value.literal);
  }
  const std::string name = name_for(cell_meaning("", use.need) + std::string(test.source), {"(" + tree.name() + ")"});
  for (const std::size_t fact : use.facts)
    add(fact, name,
        {FactColumn::Kind::kUnderNode, {}, StarColumn{tree.join, tree.key}, use.need, false, *field, {condition}});
  return spell(name, use);
}

std::string RowBinder::joined_row(std::size_t join, const RowUse& use) {
  const std::string written = star_.joins[join].alias + ".*";
  const std::string name = name_for(cell_meaning(written, use.need), {written});
  for (const std::size_t fact : use.facts)
    add(fact, name, {FactColumn::Kind::kJoinedRow, {}, StarColumn{join, 0}, use.need});
  return spell(name, use);
}

std::size_t RowBinder::zone_column(const Syntax& name, std::size_t fact, const std::string& option) {
  if (name.kind != Syntax::Kind::kName) throw Error("is no column's name; give one, such as zone or store.zone");
  if (!reading({&name}, fact)) refuse({&name}, fact);
  const std::optional<StarColumn> source = star_.find(fact, name.qualifier, name.name);
  if (!source) throw Error("is a field; name a column of the input or of a join");
  for (std::vector<StarColumn> needed{*source}; !needed.empty();) {
    const std::optional<std::size_t> join = needed.back().join;
    needed.pop_back();
    if (!join) continue;
    if (star_.joins[*join].versions != ManyToOneJoin::Versions::kNone)
      throw Error("depends on " + star_.joins[*join].alias + ", whose versions go by the zone; join its present rows");
    std::ranges::copy(star_.facts[fact].links[*join].value_or(Link{}).keys, std::back_inserter(needed));
  }
  return tables_[fact].find(tokenize(bind_cell(name, false, {{fact}, option})).back().unquoted()).value_or(0);
}

std::string RowBinder::at_own_node(std::size_t tree) {
  const std::string name = "almanac:own " + fields_[tree].name();
  for (std::size_t fact = 0; fact < tables_.size(); ++fact)
    add(fact, name, {.kind = FactColumn::Kind::kAtOwnNode, .column = {}, .field = tree});
  return quote(name);
}

void RowBinder::add_dimension(std::size_t position) {
  const Field& field = fields_[position];
  const std::string option = "dimensions." + field.name();
  with_syntax({option, enclose(field.sql, '\''), nullptr}, [&](const Syntax& value) {
    bool has_query = false;
    value.walk([&](const Syntax& node) { return !(has_query |= node.kind == Syntax::Kind::kQuery); });
    bool is_anywhere = false;
    // Only SQLite can tell what a subquery names, so it is taken for the first input's that has all the rest.
    for (std::size_t fact = 0; fact < tables_.size() && !(has_query && is_anywhere); ++fact) {
      if (!reading({&value}, fact)) continue;
      is_anywhere = true;
      const bool is_name = value.kind == Syntax::Kind::kName;
      if (const std::optional<StarColumn> source =
              is_name ? star_.find(fact, value.qualifier, value.name) : std::nullopt) {
        star_.table_of(fact, source->join).table->collation(source->column);
        add(fact, field.name(), cell(fact, *source, RowNeed::kNever));
      } else {
        const Option sql(option, enclose(bound(value, {{fact}, option}), '\''), nullptr);
        add(fact, field.name(), {.kind = FactColumn::Kind::kFormula, .column = {}, .sql = sql});
      }
    }
    if (!is_anywhere) refuse({&value}, 0);
  });
}

void RowBinder::add_field(std::size_t position) {
  using enum Field::Kind;
  const Field& field = fields_[position];
  if (field.kind == kDimension) add_dimension(position);
  for (std::size_t fact = 0; fact < tables_.size(); ++fact) {
    const Fact& input = star_.facts[fact];
    if ((field.kind == kTree && input.links[field.join]) ||
        (field.kind == kUnit && (field.grain.length ? input.has_instants() : input.is_timed())) ||
        (field.kind == kRowId && fact == 0))
      add(fact, field.name(), {.kind = FactColumn::Kind::kField, .column = field.column, .field = position});
    add(fact, meets_column(field), {.kind = FactColumn::Kind::kMeets, .column = {}, .field = position});
  }
  is_added_[position] = true;
}

}  // namespace almanac::model
