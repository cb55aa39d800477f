#include "engine/bind/input_binder.h"

#include <algorithm>
#include <cassert>

#include "engine/bind/catalog.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kOwnAlias = "almanac:";
constexpr std::string_view kNoColumn = "NULL AS `almanac:nothing`";
constexpr std::size_t kHead = 5;  // the tokens of CREATE VIEW name AS SELECT

std::string order_alias(std::size_t position) { return quote("almanac:order" + std::to_string(position + 1)); }

bool is_temp(std::string_view schema) { return same_name(schema, "temp"); }

// Reads `name` or `schema.name`.
bool table_name(Tokens tokens, std::string& schema, std::string& name) {
  const bool is_qualified = tokens.size() == 3 && tokens[1].is(".");
  if ((tokens.size() != 1 && !is_qualified) || tokens.back().kind == Token::Kind::kSymbol) return false;
  schema = is_qualified ? tokens[0].unquoted() : "";
  name = tokens.back().unquoted();
  return true;
}

// A view that names its own schema makes its file fail to ATTACH under another name.
std::string without_schema(sqlite::Database db, std::string_view schema, const std::string& sql) {
  const std::vector<Token> tokens = tokenize(sql);
  Splicer kept(sql);
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (same_name(tokens[i].unquoted(), schema) && tokens[i + 1].is(".") &&
        catalog::locate(db, schema, tokens[i + 2].unquoted()))
      kept.replace({tokens[i].text.data(), tokens[i + 2].text.data()}, "");
  }
  return kept.result();
}

}  // namespace

std::string input_view_name(const std::string& operator_name, std::size_t position) {
  return operator_name + ":input" + (position == 0 ? "" : std::to_string(position + 1));
}

void InputBinder::name_source(const Option& source, bool in_view) {
  const bool bound_to_owner = in_view && !is_temp(owner_.schema);
  if (source.is_query()) {
    input_.source = bound_to_owner ? without_schema(db_, owner_.schema, source.source()) : source.source();
    return;
  }
  const std::vector<Option> items = source.items();
  if (items.size() != 1 || !table_name(items[0].tokens(), source_schema_, source_name_)) {
    source.fail("is neither a name nor a query; write a table's or view's name, or (SELECT ...)");
  }
  input_.name = source_name_;
  const std::string elsewhere =
      "; an operator reads another database only from temp, as in CREATE VIRTUAL TABLE temp." + owner_.name;
  if (bound_to_owner && !source_schema_.empty() && !same_name(source_schema_, owner_.schema)) {
    source.fail("lies outside " + owner_.schema + elsewhere);
  }
  input_.source =
      bound_to_owner || source_schema_.empty() ? quote(source_name_) : sqlite::qualified(source_schema_, source_name_);
  input_.origin = catalog::locate(db_, bound_to_owner ? owner_.schema : source_schema_, source_name_);
  if (input_.origin) return;
  if (const std::optional<Origin> other = catalog::locate(db_, "", source_name_); other && bound_to_owner) {
    source.fail("lies in " + other->schema + elsewhere);
  }
}

void InputBinder::adopt(std::vector<Column> columns) {
  for (Column& column : columns) {
    std::string name = column.name;
    input_.slots.push_back({.column = std::move(column), .source_name = std::move(name)});
  }
  if (input_.origin) input_.validity = catalog::validity_of(db_, *input_.origin);
}

void InputBinder::try_source(const Option& source) {
  name_source(source, true);
  if (!db_.type_of(owner_.schema, view_).empty())
    throw Error("it needs the name " + view_ + ", which is taken; drop that, or choose another name");
  try {
    adopt(columns_in_view(view_, "SELECT * FROM " + input_.source));
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    const bool unknown = !source_name_.empty() && !input_.origin;
    source.fail(std::string(failure.what()) + "; " +
                (unknown ? suggest(source_name_, catalog::relations(db_, owner_.schema)) : "correct the input"));
  }
}

std::vector<Column> InputBinder::columns_in_view(const std::string& view, const std::string& query) const {
  const std::string name = sqlite::qualified(owner_.schema, view);
  db_.execute("CREATE VIEW " + name + " AS " + query);
  std::vector<Column> columns = catalog::columns(db_, name);
  catalog::describe_collations(db_, name, columns);
  catalog::describe_expressions(db_, owner_.schema, view, columns);
  db_.execute("DROP VIEW " + name);
  return columns;
}

std::string InputBinder::query() const {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < input_.slots.size(); ++i) {
    const InputState::Slot& slot = input_.slots[i];
    if (!slot.used && is_table()) continue;
    const auto expression = std::ranges::find(input_.expressions, i, &InputState::Snippet::column);
    items.push_back((slot.computed ? expression->sql : quote(slot.source_name)) + " AS " + quote(slot.column.name));
  }
  if (is_table() && has_snippets()) {
    std::size_t position = 0;
    for (const catalog::OrderTerm& term : catalog::order_of(db_, *input_.origin).terms) {
      items.push_back(term.expression + " AS " + order_alias(position++));
    }
  }
  if (items.empty()) items.emplace_back(kNoColumn);
  std::vector<std::string> conditions;
  for (const InputState::Snippet& condition : input_.conditions) conditions.push_back(condition.sql);
  return "SELECT " + join(items) + " FROM " + input_.source +
         (conditions.empty() ? "" : " WHERE " + join(conditions, " AND "));
}

// Tries the whole query, and if that fails each of the user's expressions alone, so as to name the option at fault.
void InputBinder::check_snippets(const std::function<void(const std::string&)>& attempt) const {
  const auto problem_with = [&](const std::string& sql) { return sqlite::problem_of([&] { attempt(sql); }); };
  if (!has_snippets()) return;
  const std::string problem = problem_with(query());
  if (problem.empty()) return;
  const auto check = [&](const InputState::Snippet& snippet, const std::string& sql) {
    const std::string own = problem_with(sql);
    if (!own.empty()) throw Error(snippet.option + ": " + own + "; correct the SQL");
  };
  for (const InputState::Snippet& each : input_.expressions)
    check(each, "SELECT " + each.sql + " FROM " + input_.source);
  for (const InputState::Snippet& each : input_.conditions)
    check(each, "SELECT 1 FROM " + input_.source + " WHERE " + each.sql);
  throw Error(problem + "; correct the SQL in the options");
}

void InputBinder::write_companion() {
  const auto write = [&](const std::string& sql) {
    db_.execute("DROP VIEW IF EXISTS " + view_sql());
    db_.execute("CREATE VIEW " + view_sql() + " AS " +
                (is_temp(owner_.schema) ? sql : without_schema(db_, owner_.schema, sql)));
    if (has_snippets()) catalog::columns(db_, view_sql());
  };
  if (has_snippets()) return check_snippets(write);
  write(query());
}

std::string InputBinder::damage() const {
  return "its view " + view_ + " is missing or damaged; drop the table and create it again";
}

void InputBinder::parse_companion(const std::string& sql) {
  const std::vector<Token> tokens = tokenize(sql);
  const std::vector<Tokens> halves = split(tokens, "from");
  if (halves.size() != 2 || halves[0].size() <= kHead || !tokens[kHead - 1].is("select")) throw Error(damage());
  for (const Tokens item : split(halves[0].subspan(kHead))) {
    if (item.size() < 3 || !item[item.size() - 2].is("as")) throw Error(damage());
    const std::string alias = item.back().unquoted();
    const bool computed = item.size() > 3;
    if (!computed && alias.starts_with(kOwnAlias) && item[0].unquoted() != alias) {
      order_columns_ += alias.starts_with("almanac:order") ? 1 : 0;
      continue;
    }
    plain_ = plain_ && !computed;
    input_.slots.push_back(
        {.column = Column{.name = alias}, .source_name = computed ? "" : item[0].unquoted(), .computed = computed});
  }
  const std::vector<Tokens> rest = split(halves[1], "where");
  plain_ = plain_ && rest.size() == 1;
  if (rest.empty() || !table_name(rest[0], source_schema_, source_name_)) return;
  input_.origin = catalog::locate(db_, is_temp(owner_.schema) ? source_schema_ : owner_.schema, source_name_);
}

void InputBinder::describe_companion() {
  std::vector<Column> columns = catalog::columns(db_, view_sql());
  if (columns.size() < input_.slots.size()) throw Error(damage());
  columns.resize(input_.slots.size());
  if (plain_ && is_table()) {
    std::vector<std::string> names;
    for (const InputState::Slot& slot : input_.slots) names.push_back(slot.source_name);
    catalog::describe_table(db_, *input_.origin, names, columns);
    relate_directly();
  } else {
    catalog::describe_collations(db_, view_sql(), columns);
    catalog::describe_expressions(db_, owner_.schema, view_, columns);
    input_.relation = {.from = view_sql(), .from_schema = !is_temp(owner_.schema)};
    for (const Column& column : columns) input_.relation.columns.push_back(quote(column.name));
    std::vector<std::string> order;
    if (is_table()) {
      for (const catalog::OrderTerm& term : catalog::order_of(db_, *input_.origin).terms)
        order.push_back(order_alias(order.size()) + term.direction);
    }
    if (order.size() == order_columns_) input_.relation.input_order = join(order);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].name = input_.slots[i].column.name;
    input_.slots[i].column = std::move(columns[i]);
  }
  if (input_.origin) input_.validity = catalog::validity_of(db_, *input_.origin);
}

void InputBinder::relate_directly() {
  const Origin& table = *input_.origin;
  const catalog::TableOrder order = catalog::order_of(db_, table);
  std::vector<std::string> terms;
  for (const catalog::OrderTerm& term : order.terms) terms.push_back(term.expression + term.direction);
  input_.relation = {.kind = order.by_rowid ? Relation::Kind::kRowidTable : Relation::Kind::kKeyedTable,
                     .from = sqlite::qualified(table.schema, table.name),
                     .input_order = join(terms),
                     .schema = table.schema};
  for (const InputState::Slot& slot : input_.slots) input_.relation.columns.push_back(quote(slot.source_name));
}

void InputBinder::read_companion(const Option& source) {
  const std::vector<Option> items = source.items();
  if (std::string schema; !source.is_query() && items.size() == 1) table_name(items[0].tokens(), schema, input_.name);
  parse_companion(catalog::definition(db_, owner_.schema, "view", view_));
  try {
    describe_companion();
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    input_.problem =
        "its input cannot be read (" + std::string(failure.what()) + "); restore the input, or drop this table";
    input_.origin.reset();
    const auto has = [&](std::string_view name) {
      return std::ranges::any_of(input_.slots, [&](const InputState::Slot& slot) { return slot.column.name == name; });
    };
    if (has("valid_from") && has("valid_to")) input_.validity.emplace();
  }
}

void InputBinder::finish_stored() {
  if (input_.problem.empty() && input_.relation.columns.size() != input_.slots.size()) input_.problem = damage();
}

void InputBinder::prune_companion() {
  const std::string sql = catalog::definition(db_, owner_.schema, "view", view_);
  const std::vector<Token> tokens = tokenize(sql);
  const std::vector<Tokens> halves = split(tokens, "from");
  assert(halves.size() == 2);
  const std::string from = " FROM " + std::string(source_of(halves[1]));
  const std::string trial = view_ + ":trial";
  std::vector<Column> present;
  if (!sqlite::problem_of([&] { present = columns_in_view(trial, "SELECT *" + from); }).empty())
    return db_.execute("DROP VIEW IF EXISTS " + sqlite::qualified(owner_.schema, trial));
  const std::vector<Tokens> items = split(halves[0].subspan(kHead));
  std::vector<std::string> kept;
  for (const Tokens item : items) {
    const auto slot = std::ranges::find(input_.slots, item[0].unquoted(), &InputState::Slot::source_name);
    const auto is_it = [&](const Column& column) { return same_name(column.name, slot->source_name); };
    if (slot == input_.slots.end() || slot->used || std::ranges::any_of(present, is_it))
      kept.emplace_back(source_of(item));
  }
  if (kept.size() == items.size()) return;
  db_.execute("DROP VIEW " + view_sql());
  db_.execute("CREATE VIEW " + view_sql() + " AS SELECT " + (kept.empty() ? std::string(kNoColumn) : join(kept)) +
              from);
}

void InputBinder::use_source(const Option& source) {
  name_source(source, false);
  std::vector<Column> columns = catalog::columns(db_, input_.source);
  catalog::describe_collations(db_, input_.source, columns);
  if (input_.origin && input_.origin->type == "view")
    catalog::describe_expressions(db_, input_.origin->schema, input_.origin->name, columns);
  if (is_table()) {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const Column& column : columns) names.push_back(column.name);
    catalog::describe_table(db_, *input_.origin, names, columns);
  }
  adopt(std::move(columns));
}

void InputBinder::finish_transient() {
  if (is_table() && !has_snippets()) return relate_directly();
  check_snippets([&](const std::string& sql) { catalog::columns(db_, "(" + sql + ")"); });
  input_.relation = {.from = "(" + query() + ")"};
  std::vector<Column> computed;
  for (const InputState::Slot& slot : input_.slots) {
    input_.relation.columns.push_back(slot.used || !is_table() ? quote(slot.column.name) : "NULL");
    if (slot.computed) computed.push_back(slot.column);
  }
  catalog::describe_collations(db_, input_.relation.from, computed);
  for (std::size_t i = 0; i < computed.size(); ++i)
    input_.slots[input_.slots.size() - computed.size() + i].column = computed[i];
}

}  // namespace almanac
