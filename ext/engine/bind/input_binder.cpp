#include "engine/bind/input_binder.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <utility>

#include "engine/catalog/sql_references.h"
#include "engine/core/operator_names.h"
#include "sqlite/pragma.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kOwnAlias = "almanac:";
constexpr std::string_view kNoColumn = "NULL AS `almanac:nothing`";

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

std::string select_list(std::span<const std::string> items) {
  return "SELECT " + (items.empty() ? std::string(kNoColumn) : join(items));
}

// The parts of SELECT items [FROM source [WHERE condition]]. They point into the tokens.
struct RecordParts {
  explicit RecordParts(Tokens tokens) {
    const std::vector<Tokens> halves = split(tokens, "from");
    if (halves.empty() || halves.size() > 2 || halves[0].size() < 2 || !tokens[0].is("select")) return;
    items = split(halves[0].subspan(1));
    const std::vector<Tokens> rest = split(halves.size() == 2 ? halves[1] : Tokens{}, "where");
    if (!rest.empty()) source = rest[0];
    if (rest.size() > 1) condition = rest[1];
  }

  std::vector<Tokens> items;  // none if it is no such query
  Tokens source;
  Tokens condition;
};

std::vector<Column> columns_named(std::span<const std::string> names, std::span<const Column> all) {
  std::map<std::string, const Column*> by_name;
  for (const Column& column : all) by_name.emplace(to_lower(column.name), &column);
  std::vector<Column> found;
  for (const std::string& name : names) {
    const auto column = by_name.find(to_lower(name));
    if (column == by_name.end()) throw sqlite::Failure(SQLITE_ERROR, "no such column: " + name);
    found.push_back(*column->second);
  }
  return found;
}

// A view gives a column that is called true or false another name.
void restore_names(sqlite::Database db, const Origin& table, std::span<Column> columns) {
  sqlite::Statement declared = catalog::pragma(db, table.schema, "table_xinfo", table.name);
  for (std::size_t i = 0; i < columns.size() && declared.step(); ++i) columns[i].name = declared.text(1);
}

bool holds_subquery(Tokens record) {
  const auto starts_query = [](const Token& token) { return is_one_of(token, {"select", "values"}); };
  return std::ranges::count_if(record, starts_query) > 1 || SqlReferences(record).tables.size() > 1;
}

// SQLite does not tell whether a view may read a virtual table, so this knows it only of SQLite's own.
bool is_open_to_views(sqlite::Database db, const Origin& table) {
  constexpr std::size_t kModule = 5;          // CREATE VIRTUAL TABLE name USING module
  constexpr int kFtsIsInnocuous = 3'044'000;  // since that version
  const std::string sql = catalog::definition(db, table.schema, "table", table.name);
  const std::vector<Token> tokens = tokenize(sql);
  if (tokens.size() <= kModule) return false;
  if (is_one_of(tokens[kModule], {"rtree", "rtree_i32", "geopoly"})) return true;
  return is_one_of(tokens[kModule], {"fts3", "fts4", "fts5"}) &&
         (sqlite3_libversion_number() >= kFtsIsInnocuous ||
          compare(sqlite::setting(db, "PRAGMA trusted_schema").get(), Value::of_integer(1)) == 0);
}

}  // namespace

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
    catalog::DescribedSource described = describe_in_view(view_, "SELECT * FROM " + input_.source);
    input_.has_lasting_names = described.from == view_sql();
    if (is_table()) restore_names(db_, *input_.origin, described.columns);
    adopt(std::move(described.columns));
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    const bool unknown = !source_name_.empty() && !input_.origin;
    source.fail(std::string(failure.what()) + "; " +
                (unknown ? suggest(source_name_, catalog::relations(db_, owner_.schema)) : "correct the input"));
  }
}

catalog::DescribedSource InputBinder::describe_in_view(const std::string& view, const std::string& query) const {
  const std::string name = sqlite::qualified(owner_.schema, view);
  db_.execute("CREATE VIEW " + name + " AS " + query);
  std::vector<std::string> lasting;
  if (input_.origin && input_.origin->type != "view") {
    for (Column& column : catalog::columns(db_, name)) lasting.push_back(std::move(column.name));
  }
  catalog::DescribedSource described = catalog::describe(db_, name, Origin{owner_.schema, view, "view"}, lasting);
  db_.execute("DROP VIEW " + name);
  return described;
}

bool InputBinder::can_read_directly() const {
  return input_.origin && (input_.origin->type != "virtual" || is_operator(connection_, *input_.origin) ||
                           is_open_to_views(db_, *input_.origin));
}

bool InputBinder::has_users_sql() const {
  return !std::ranges::all_of(input_.expressions, &std::string::empty, &InputState::Snippet::option);
}

std::vector<std::string> InputBinder::column_items() const {
  std::vector<std::string> items;
  for (const InputState::Slot& slot : input_.slots) {
    if (!slot.computed && (slot.used || !is_table()))
      items.push_back(quote(slot.source_name) + " AS " + quote(slot.column.name));
  }
  return items;
}

std::vector<std::string> InputBinder::computed_items() const {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < input_.slots.size(); ++i) {
    const auto expression = std::ranges::find(input_.expressions, i, &InputState::Snippet::column);
    if (expression != input_.expressions.end())
      items.push_back(expression->sql + " AS " + quote(input_.slots[i].column.name));
  }
  return items;
}

std::string InputBinder::query(const std::string& from) const {
  std::vector<std::string> items = column_items();
  for (std::string& item : computed_items()) items.push_back(std::move(item));
  if (is_table() && has_snippets()) {
    std::size_t position = 0;
    for (const catalog::OrderTerm& term : catalog::order_of(db_, *input_.origin).terms) {
      items.push_back(term.expression + " AS " + order_alias(position++));
    }
  }
  const std::vector<std::string>& conditions = input_.conditions;
  return select_list(items) + " FROM " + from + (conditions.empty() ? "" : " WHERE " + join(conditions, " AND "));
}

InputView InputBinder::unread_view() const {
  return {InputView::Form::kUnread, select_list(column_items()) + " FROM " + input_.source};
}

InputView InputBinder::readable_view() const {
  if (input_.has_lasting_names) return {InputView::Form::kRead, query(input_.source)};
  std::vector<std::string> listed = column_items();
  for (const InputState::Slot& slot : input_.slots) {
    if (slot.computed) listed.push_back("(NULL) AS " + quote(slot.column.name));
  }
  std::vector<std::string> selected = computed_items();
  selected.insert(selected.begin(), "*");
  return {InputView::Form::kOwnQuery, select_list(listed), select_list(selected) + " FROM " + input_.source};
}

void InputBinder::save(const std::string& sql) const {
  db_.execute("DROP VIEW IF EXISTS " + view_sql());
  db_.execute("CREATE VIEW " + view_sql() + " AS " +
              (is_temp(owner_.schema) ? sql : without_schema(db_, owner_.schema, sql)));
}

// Tries the whole query, and if that fails each of the user's expressions alone, so as to name the option at fault.
void InputBinder::check_snippets(const std::string& whole,
                                 const std::function<void(const std::string&)>& attempt) const {
  const auto problem_with = [&](const std::string& sql) { return sqlite::problem_of([&] { attempt(sql); }); };
  const std::string problem = problem_with(whole);
  if (problem.empty()) return;
  for (const InputState::Snippet& each : input_.expressions) {
    const std::string own = problem_with("SELECT " + each.sql + " FROM " + input_.source);
    if (!own.empty()) throw Error(each.option + ": " + own + "; correct the SQL");
  }
  throw Error(problem + "; correct the SQL in the options");
}

void InputBinder::write_companion() {
  if (!has_users_sql()) return save((can_read_directly() ? unread_view() : readable_view()).sql());
  check_snippets(readable_view().sql(), [&](const std::string& sql) {
    save(sql);
    catalog::columns(db_, view_sql());
  });
}

std::string InputBinder::damage() const {
  return "its view " + view_ + " is missing or damaged; define it again with almanac_redefine";
}

void InputBinder::list_columns(std::span<const Tokens> items) {
  if (items.empty()) throw Error(damage());
  for (const Tokens item : items) {
    if (item.size() < 3 || !item[item.size() - 2].is("as")) throw Error(damage());
    const std::string alias = item.back().unquoted();
    const bool computed = item.size() > 3;
    if (!computed && alias.starts_with(kOwnAlias) && item[0].unquoted() != alias) {
      order_columns_ += alias.starts_with("almanac:order") ? 1 : 0;
      continue;
    }
    input_.slots.push_back(
        {.column = Column{.name = alias}, .source_name = computed ? "" : item[0].unquoted(), .computed = computed});
  }
}

// A bare record does not list a column that only its WHERE uses.
void InputBinder::add_columns_in(Tokens condition) {
  for (Column& column : catalog::describe(db_, origin_sql(), input_.origin).columns) {
    const auto names_it = [&](const Token& token) { return same_name(token.unquoted(), column.name); };
    const auto lists_it = [&](const InputState::Slot& slot) {
      return same_name(slot.source_name, column.name) || same_name(slot.column.name, column.name);
    };
    if (std::ranges::none_of(condition, names_it) || std::ranges::any_of(input_.slots, lists_it)) continue;
    std::string name = column.name;
    input_.slots.push_back({.column = std::move(column), .source_name = std::move(name)});
    input_.relation.columns.emplace_back("NULL");
  }
}

void InputBinder::take_types(std::vector<Column> columns) {
  for (std::size_t i = 0; i < input_.slots.size(); ++i) {
    columns[i].name = input_.slots[i].column.name;
    input_.slots[i].column = std::move(columns[i]);
  }
}

void InputBinder::describe_source() {
  const std::string table = (is_temp(owner_.schema) ? source_schema_ : owner_.schema) + ".";
  if (!input_.origin)
    throw sqlite::Failure(SQLITE_ERROR, "no such table: " + (table == "." ? "" : table) + source_name_);
  if (!can_read_directly())
    throw sqlite::Failure(SQLITE_ERROR, source_name_ + " is another extension's table, which only a view may read");
  std::vector<std::string> names;
  for (const InputState::Slot& slot : input_.slots) names.push_back(slot.source_name);
  if (input_.origin->type == "view") {
    const catalog::DescribedSource view = catalog::describe(db_, origin_sql(), input_.origin, names);
    take_types(columns_named(names, view.columns));
    return relate_directly(view.from);
  }
  relate_directly(origin_sql());
  // This also connects an operator, and has it check its own inputs.
  db_.prepare(select_list(input_.relation.columns) + " FROM " + origin_sql());
  std::vector<Column> columns(names.size());
  catalog::describe_table(db_, *input_.origin, names, columns);
  take_types(std::move(columns));
}

void InputBinder::describe_companion(const InputView& view) {
  const bool by_name = view.form == InputView::Form::kOwnQuery;
  std::vector<std::string> names;
  for (const InputState::Slot& slot : input_.slots)
    names.push_back(by_name && !slot.computed ? slot.source_name : slot.column.name);
  catalog::DescribedSource shown = catalog::describe(db_, view_sql(), Origin{owner_.schema, view_, "view"}, names);
  if (by_name) {
    shown.columns = columns_named(names, shown.columns);
  } else {
    input_.query = view.record;
  }
  if (shown.columns.size() < input_.slots.size()) throw Error(damage());
  shown.columns.resize(input_.slots.size());
  input_.relation = {.from = shown.from, .from_schema = !is_temp(owner_.schema)};
  for (const Column& column : shown.columns) input_.relation.columns.push_back(quote(column.name));
  if (const std::vector<std::string> order = order_by_aliases(); order.size() == order_columns_)
    input_.relation.input_order = join(order);
  take_types(std::move(shown.columns));
}

std::vector<std::string> InputBinder::order_by_aliases() const {
  std::vector<std::string> order;
  if (!is_table()) return order;
  for (const catalog::OrderTerm& term : catalog::order_of(db_, *input_.origin).terms)
    order.push_back(order_alias(order.size()) + term.direction);
  return order;
}

void InputBinder::relate_directly(const std::string& from) {
  input_.relation =
      is_table() ? catalog::relation_of(db_, *input_.origin) : Relation{.from_schema = !is_temp(owner_.schema)};
  input_.relation.from = from;
  for (const InputState::Slot& slot : input_.slots)
    input_.relation.columns.push_back(slot.computed ? "NULL" : quote(slot.source_name));
}

void InputBinder::relate_by_query(const std::string& from) {
  input_.relation = {.from = "(" + query(from) + ")", .input_order = join(order_by_aliases())};
  for (const InputState::Slot& slot : input_.slots)
    input_.relation.columns.push_back(slot.used || slot.computed || !is_table() ? quote(slot.column.name) : "NULL");
}

void InputBinder::read_companion(const Option& source) {
  const std::vector<Option> items = source.items();
  if (std::string schema; !source.is_query() && items.size() == 1) table_name(items[0].tokens(), schema, input_.name);
  const InputView view = InputView::load(db_, owner_.schema, view_);
  const std::vector<Token> tokens = tokenize(view.record);
  const RecordParts record(tokens);
  list_columns(record.items);
  input_.source = source_of(record.source);
  input_.is_released = view.form == InputView::Form::kBare;
  input_.view_is_needless = view.form != InputView::Form::kUnread;
  try {
    if (table_name(record.source, source_schema_, source_name_))
      input_.origin = catalog::locate(db_, is_temp(owner_.schema) ? source_schema_ : owner_.schema, source_name_);
    input_.keeps_released_sql = input_.is_released && (holds_subquery(tokens) || !can_read_directly());
    const bool only_names = record.condition.empty() && std::ranges::none_of(input_.slots, &InputState::Slot::computed);
    if (view.form == InputView::Form::kUnread && !only_names) throw Error(damage());
    if (view.form == InputView::Form::kUnread || (only_names && can_read_directly())) {
      describe_source();
    } else {
      describe_companion(view);
      if (is_table() && !record.condition.empty()) add_columns_in(record.condition);
    }
    if (input_.origin) input_.validity = catalog::validity_of(db_, *input_.origin);
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    input_.problem = "its input cannot be read (" + std::string(failure.what()) +
                     "); restore the input, or name another with almanac_redefine";
    input_.origin.reset();
    const auto has = [&](std::string_view name) {
      return std::ranges::any_of(input_.slots, [&](const InputState::Slot& slot) { return slot.column.name == name; });
    };
    if (has("valid_from") && has("valid_to")) input_.validity.emplace();
  }
}

void InputBinder::finish_stored() {
  const bool reads_view = !can_read_directly() || (input_.is_released ? input_.keeps_released_sql : has_users_sql());
  input_.view_is_needless = input_.view_is_needless && !reads_view;
  if (reads_view) {
    if (input_.problem.empty() && input_.relation.columns.size() != input_.slots.size()) input_.problem = damage();
    return;
  }
  std::erase_if(input_.expressions, [](const InputState::Snippet& snippet) { return !snippet.option.empty(); });
  const std::string from = input_.relation.from == view_sql() ? origin_sql() : input_.relation.from;
  input_.query = query(from);
  has_snippets() ? relate_by_query(from) : relate_directly(from);
}

void InputBinder::prune_companion() {
  InputView view = InputView::load(db_, owner_.schema, view_);
  const std::vector<Token> tokens = tokenize(view.record);
  const RecordParts record(tokens);
  const std::string from = " FROM " + std::string(source_of(record.source));
  const std::string trial = view_ + ":trial";
  std::vector<Column> present;
  if (!sqlite::problem_of([&] { present = describe_in_view(trial, "SELECT *" + from).columns; }).empty())
    return db_.execute("DROP VIEW IF EXISTS " + sqlite::qualified(owner_.schema, trial));
  std::vector<std::string> kept;
  for (const Tokens item : record.items) {
    const auto slot = std::ranges::find(input_.slots, item[0].unquoted(), &InputState::Slot::source_name);
    const auto is_it = [&](const Column& column) { return same_name(column.name, slot->source_name); };
    if (slot == input_.slots.end() || slot->used || std::ranges::any_of(present, is_it))
      kept.emplace_back(source_of(item));
  }
  if (kept.size() == record.items.size()) return;
  const std::string condition = record.condition.empty() ? "" : " WHERE " + std::string(source_of(record.condition));
  view.record = select_list(kept) + from + condition;
  save(view.sql());
}

void InputBinder::release_companion() {
  assert(input_.view_is_needless);
  for (InputState::Slot& slot : input_.slots) slot.used = true;
  save(unread_view().sql());
}

void InputBinder::use_source(const Option& source) {
  name_source(source, false);
  catalog::DescribedSource described = catalog::describe(db_, input_.source, input_.origin);
  input_.source = std::move(described.from);
  adopt(std::move(described.columns));
}

void InputBinder::finish_transient() {
  if (is_table() && !has_snippets()) return relate_directly(origin_sql());
  if (has_snippets())
    check_snippets(query(input_.source), [&](const std::string& sql) { catalog::columns(db_, "(" + sql + ")"); });
  relate_by_query(input_.source);
  std::vector<Column> computed;
  for (const InputState::Slot& slot : input_.slots) {
    if (slot.computed) computed.push_back(slot.column);
  }
  catalog::describe_collations(db_, input_.relation.from, computed);
  for (std::size_t i = 0; i < computed.size(); ++i)
    input_.slots[input_.slots.size() - computed.size() + i].column = computed[i];
}

}  // namespace almanac
