#include "engine/catalog/catalog.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sqlite/collation_probe.h"
#include "sqlite/optional_api.h"
#include "sqlite/pragma.h"
#include "values/text.h"

namespace almanac::catalog {
namespace {

// No API gives the collation or the affinity of a view's column. A compound query lends them to `sample`, on which
// `test`, with @ for the column, then tells them apart.
sqlite::Statement probe(sqlite::Database db, const std::string& from, std::span<const Column> columns,
                        std::string_view sample, std::string_view test) {
  std::vector<std::string> tests;
  std::vector<std::string> aliased;
  for (const Column& column : columns) {
    const std::string alias = "c" + std::to_string(tests.size());
    aliased.push_back(quote(column.name) + " AS " + alias);
    tests.emplace_back();
    for (const char c : test) tests.back() += c == '@' ? alias : std::string(1, c);
  }
  const std::vector<std::string> samples(columns.size(), std::string(sample));
  sqlite::Statement statement = db.prepare("SELECT " + join(tests) + " FROM (SELECT " + join(aliased) + " FROM " +
                                           from + " WHERE 0 UNION ALL SELECT " + join(samples) + " LIMIT 1)");
  statement.step();
  return statement;
}

// ANY, the type of STRICT tables that converts nothing, would mean numeric affinity anywhere else.
std::string portable(const std::string& type) { return same_name(type, "ANY") ? "BLOB" : type; }

// Returns whether any name has changed.
bool give_lasting_names(std::span<Column> columns, std::span<const std::string> lasting) {
  std::set<std::string> taken;
  bool changed = false;
  for (Column& column : columns) {
    const std::string stem = column.name.substr(0, column.name.find_last_not_of("0123456789") + 1);
    if (stem.ends_with(':') && column.name.size() > stem.size() + 1 && taken.contains(to_lower(stem) + "4") &&
        std::ranges::count(lasting, column.name) == 0) {
      int number = 5;
      while (taken.contains(to_lower(stem) + std::to_string(number))) ++number;
      const std::string name = stem + std::to_string(number);
      changed |= std::exchange(column.name, name) != name;
    }
    taken.insert(to_lower(column.name));
  }
  return changed;
}

void describe_expressions(sqlite::Database db, std::string_view schema, std::string_view view,
                          std::span<Column> columns) {
  if (!sqlite::has_declared_types()) {
    sqlite::Statement info = pragma(db, schema, "table_xinfo", view);
    for (Column& column : columns) {
      if (info.step() && info.text(2) != "BLOB") column.type = portable(info.text(2));
    }
  }
  if (std::ranges::none_of(columns, &std::string::empty, &Column::type)) return;
  std::vector<std::string> types;  // BLOB for an untyped column, nothing for a bare expression
  const auto ask = [&] {
    for (sqlite::Statement info = pragma(db, schema, "table_xinfo", view); info.step();) types.push_back(info.text(2));
  };
  if (sqlite3_libversion_number() < 3'041'000 || !sqlite::unless_refused(ask)) {
    const sqlite::Statement found = probe(
        db, sqlite::qualified(schema, view), columns, "1",
        "CASE WHEN @ = '1.0' THEN 'NUM' WHEN @ = '1' THEN 'TEXT' WHEN @ = CAST(1 AS TEXT) THEN '' ELSE 'BLOB' END");
    for (int i = 0; i < found.columns(); ++i) types.push_back(found.text(i));
  }
  for (std::size_t i = 0; i < std::min(columns.size(), types.size()); ++i) {
    if (!columns[i].type.empty()) continue;
    columns[i].expression = types[i].empty();
    if (types[i] != "BLOB") columns[i].type = types[i];
  }
}

std::vector<std::string> rowid_names() { return {"rowid", "_rowid_", "oid"}; }

// Without a pragma. Nothing for a table that has no rowid.
std::optional<TableOrder> rowid_order(sqlite::Database db, const Origin& table) {
  const std::string from = sqlite::qualified(table.schema, table.name);
  std::vector<std::string> names = rowid_names();
  for (const Column& column : columns(db, from)) std::erase(names, to_lower(column.name));
  if (names.empty() || !sqlite::problem_of([&] { db.prepare("SELECT " + names[0] + " FROM " + from); }).empty())
    return std::nullopt;
  return TableOrder{true, {{names[0], ""}}};
}

}  // namespace

sqlite::Statement pragma(sqlite::Database db, std::string_view schema, std::string_view name,
                         std::string_view subject) {
  return db.prepare("PRAGMA " + quote(schema) + "." + std::string(name) + "(" + enclose(subject, '\'') + ")");
}

std::optional<Origin> locate(sqlite::Database db, std::string_view schema, std::string_view name) {
  if (schema.empty()) {
    std::vector<std::string> schemas = db.schemas();
    std::swap(schemas[0], schemas[1]);  // temp comes before main
    for (const std::string& each : schemas) {
      if (std::optional<Origin> found = locate(db, each, name)) return found;
    }
    return std::nullopt;
  }
  sqlite::Statement found = db.prepare(
      "SELECT name, CASE WHEN type = 'view' THEN type WHEN sql LIKE 'CREATE TABLE %' THEN type ELSE 'virtual' END "
      "FROM " +
      quote(schema) + ".sqlite_schema WHERE name = ?1 COLLATE NOCASE AND type IN ('table', 'view')");
  if (!found.with({Value::of_text(name)}).step()) return std::nullopt;
  return Origin{std::string(schema), found.text(0), found.text(1)};
}

std::vector<std::string> relations(sqlite::Database db, std::string_view schema) {
  std::vector<std::string> names;
  sqlite::Statement all = db.prepare("SELECT name FROM " + quote(schema) +
                                     ".sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB '*:input*'");
  while (all.step()) names.push_back(all.text(0));
  return names;
}

std::string definition(sqlite::Database db, std::string_view schema, std::string_view type, std::string_view name) {
  sqlite::Statement found =
      db.prepare("SELECT sql FROM " + quote(schema) + ".sqlite_schema WHERE name = ?1 COLLATE NOCASE AND type = ?2");
  return found.with({Value::of_text(name), Value::of_text(type)}).step() ? found.text(0) : "";
}

std::vector<Column> columns(sqlite::Database db, const std::string& from) {
  // PRAGMA full_column_names puts a table's own name before each column's, but a subquery's alias, which is known.
  // Without short_column_names it uses the alias of either, and a subquery would keep the longer names.
  constexpr std::string_view kAlias = "almanac:from";
  const bool nest = compare(sqlite::setting(db, "PRAGMA short_column_names").get(), Value::of_integer(0)) != 0;
  const sqlite::Statement all =
      db.prepare("SELECT * FROM " + (nest ? "(SELECT * FROM " + from + ")" : from) + " AS " + quote(kAlias));
  if (sqlite3_bind_parameter_count(all.handle()) > 0) {
    throw Error("SQL in a string holds a parameter, which nothing can bind; write its value into the string");
  }
  std::vector<Column> found;
  for (int i = 0; i < all.columns(); ++i) {
    const char* name = sqlite3_column_name(all.handle(), i);
    if (name == nullptr) throw std::bad_alloc();
    const std::string_view given = name;
    found.push_back({.name = std::string(given.starts_with(kAlias) ? given.substr(kAlias.size() + 1) : given),
                     .type = portable(sqlite::declared_type(all, i))});
  }
  return found;
}

void describe_table(sqlite::Database db, const Origin& table, std::span<const std::string> names,
                    std::span<Column> columns) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const char* type = nullptr;
    const char* collation = nullptr;
    db.check(sqlite3_table_column_metadata(db.handle(), table.schema.c_str(), table.name.c_str(), names[i].c_str(),
                                           &type, &collation, nullptr, nullptr, nullptr));
    columns[i].type = portable(type == nullptr ? "" : type);
    columns[i].set_collation(collation);
  }
}

void describe_collations(sqlite::Database db, const std::string& from, std::span<Column> columns) {
  if (columns.empty()) return;
  if (sqlite::has_foreign_collations(db)) {
    for (Column& column : columns) column.set_collation(sqlite::collation_of(db, from, column.name));
    return;
  }
  // One statement tells the built-in ones apart.
  const sqlite::Statement found = probe(db, from, columns, "'a'", "CASE @ WHEN 'A' THEN 1 WHEN 'a ' THEN 2 ELSE 0 END");
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i].collation = static_cast<Collation>(found.integer(static_cast<int>(i)));
}

DescribedSource describe(sqlite::Database db, const std::string& from, const std::optional<Origin>& origin,
                         std::span<const std::string> lasting) {
  DescribedSource source{from, columns(db, from)};
  std::vector<std::string> names;
  if (origin && origin->type != "view") {
    for (const Column& column : source.columns) names.push_back(column.name);
    describe_table(db, *origin, names, source.columns);
    return source;
  }
  if (origin) describe_expressions(db, origin->schema, origin->name, source.columns);
  if (give_lasting_names(source.columns, lasting)) {
    for (const Column& column : source.columns) names.push_back(quote(column.name));
    source.from =
        "(WITH `almanac:listed`(" + join(names) + ") AS (SELECT * FROM " + from + ") SELECT * FROM `almanac:listed`)";
  }
  describe_collations(db, source.from, source.columns);
  return source;
}

TableOrder order_of(sqlite::Database db, const Origin& table) {
  TableOrder order{.by_rowid = false};
  // Under a table's name, this describes the primary key of a WITHOUT ROWID table, and nothing else.
  const auto primary_key = [&] { return pragma(db, table.schema, "index_xinfo", table.name); };
  sqlite::Statement key;
  if (!sqlite::unless_refused([&] { key = primary_key(); })) {
    if (std::optional<TableOrder> by_rowid = rowid_order(db, table)) return *by_rowid;
    key = primary_key();  // which says what is refused
  }
  while (key.step() && key.integer(5) != 0) {
    order.terms.push_back(
        {quote(key.text(2)), " COLLATE " + quote(key.text(4)) + (key.integer(3) != 0 ? " DESC" : "")});
  }
  if (!order.terms.empty()) return order;
  std::vector<std::string> free_names = rowid_names();
  for (sqlite::Statement info = pragma(db, table.schema, "table_xinfo", table.name); info.step();) {
    std::erase(free_names, to_lower(info.text(1)));
  }
  order.by_rowid = true;
  if (!free_names.empty()) order.terms.push_back({free_names.front(), ""});
  return order;
}

Relation relation_of(sqlite::Database db, const Origin& table) {
  Relation relation{.from = sqlite::qualified(table.schema, table.name), .schema = table.schema, .table = table.name};
  if (table.type != "table") return relation;
  const TableOrder order = order_of(db, table);
  std::vector<std::string> terms;
  for (const OrderTerm& term : order.terms) terms.push_back(term.expression + term.direction);
  relation.kind = order.by_rowid ? Relation::Kind::kRowidTable : Relation::Kind::kKeyedTable;
  relation.input_order = join(terms);
  return relation;
}

std::vector<ColumnPairs> foreign_keys(sqlite::Database db, const Origin& child, const Origin& parent) {
  if (!same_name(child.schema, parent.schema)) return {};
  std::map<std::int64_t, std::string> primary_key;
  for (sqlite::Statement info = pragma(db, parent.schema, "table_xinfo", parent.name); info.step();) {
    primary_key[info.integer(5)] = info.text(1);
  }
  std::map<std::int64_t, ColumnPairs> by_id;
  for (sqlite::Statement key = pragma(db, child.schema, "foreign_key_list", child.name); key.step();) {
    if (!same_name(key.text(2), parent.name)) continue;
    const std::string target = key.column(4).is_null() ? primary_key[key.integer(1) + 1] : key.text(4);
    if (!target.empty()) by_id[key.integer(0)].emplace_back(key.text(3), target);
  }
  std::vector<ColumnPairs> keys;
  keys.reserve(by_id.size());
  for (auto& entry : by_id) keys.push_back(std::move(entry.second));
  return keys;
}

std::optional<Validity> validity_of(sqlite::Database db, const Origin& table) {
  if (table.type != "virtual") return std::nullopt;
  const auto all_columns = [&] { return pragma(db, table.schema, "table_xinfo", table.name); };
  sqlite::Statement info;
  if (!sqlite::unless_refused([&] { info = all_columns(); })) {
    if (!sqlite::has_declared_types()) all_columns();  // which says what is refused
    sqlite::problem_of(
        [&] { info = db.prepare("SELECT valid_on FROM " + sqlite::qualified(table.schema, table.name)); });
    return info ? validity_in(sqlite::declared_type(info, 0)) : std::nullopt;
  }
  while (info.step() && info.integer(6) != 0) {
    if (std::optional<Validity> validity = validity_in(info.text(2))) return validity;
  }
  return std::nullopt;
}

std::string input_source(sqlite::Database db, std::string_view argument) {
  const auto holds_it = [&](const std::string& schema) { return !db.type_of(schema, argument).empty(); };
  return std::ranges::any_of(db.schemas(), holds_it) ? quote(argument) : std::string(argument);
}

}  // namespace almanac::catalog
