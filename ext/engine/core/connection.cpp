#include "engine/core/connection.h"

#include <algorithm>

#include "engine/core/family.h"
#include "options/tokenizer.h"
#include "sqlite/stack_errors.h"
#include "values/text.h"

namespace almanac {
namespace {

// Of CREATE VIRTUAL TABLE name USING module.
std::string module_in(const std::string& sql) {
  constexpr std::size_t kModule = 5;
  const std::vector<Token> tokens = tokenize(sql);
  return tokens.size() > kModule ? to_lower(tokens[kModule].unquoted()) : "";
}

bool is_registered(const std::vector<Family>& families, std::string_view name) {
  return std::ranges::any_of(
      families, [&](const Family& family) { return std::ranges::count(family.modules, name, &Module::name) > 0; });
}

}  // namespace

std::vector<Identity> Connection::tables(std::string_view module) const {
  std::vector<Identity> found;
  for (const std::string& schema : db_.schemas()) {
    sqlite::Statement all = db_.prepare("SELECT name, sql FROM " + quote(schema) +
                                        ".sqlite_schema WHERE type = 'table' AND sql LIKE 'CREATE VIRTUAL TABLE %'");
    while (all.step()) {
      std::string used = module_in(all.text(1));
      if (module.empty() ? is_registered(families_, used) : used == module)
        found.push_back({std::move(used), schema, all.text(0)});
    }
  }
  return found;
}

std::shared_ptr<Operator> Connection::find(std::string_view module, std::string_view name) {
  if (std::shared_ptr<Operator> found = planned(module, name, quote(name))) return found;
  for (const std::string& schema : db_.schemas()) {
    if (!same_name(name.substr(0, schema.size() + 1), schema + ".")) continue;
    const std::string_view rest = name.substr(schema.size() + 1);
    if (std::shared_ptr<Operator> found = planned(module, rest, sqlite::qualified(schema, rest))) return found;
  }
  std::vector<std::string> names;
  for (const Identity& table : tables(module)) names.push_back(table.name);
  throw Error(
      "there is no " + std::string(module) + " named " + std::string(name) + "; " +
      (names.empty() ? "make one with CREATE VIRTUAL TABLE ... USING " + std::string(module) : suggest(name, names)));
}

std::shared_ptr<Operator> Connection::find(const Identity& table) {
  if (std::shared_ptr<Operator> found = planned(table.module, table.name, table.sql())) return found;
  throw Error(table.name + " is no " + table.module + "; check the name");
}

// Planning a query on the table connects it, and tells which object it is. Running the query makes SQLite plan again if
// another connection has changed the schema. Unlike a search of sqlite_schema, this does not slow down as that grows.
std::shared_ptr<Operator> Connection::planned(std::string_view module, std::string_view name, const std::string& sql) {
  const auto is_meant = [&] {
    return activity_.last_planned != nullptr && activity_.last_planned->identity().module == module &&
           same_name(activity_.last_planned->identity().name, name);
  };
  activity_.last_planned = nullptr;
  sqlite::Statement holding;
  try {
    holding = db_.prepare("SELECT 1 FROM " + sql + " LIMIT 0");
    if (is_meant()) holding.run();
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql() || !std::string_view(failure.what()).starts_with("no such table")) throw;
    return nullptr;
  }
  if (!is_meant()) return nullptr;
  std::shared_ptr<Operator> found;
  {
    const Nesting nesting(*this);
    found = activity_.last_planned->definition();
  }
  // Its input is an operator that SQLite knows by outdated types.
  if (!activity_.outdated || Nesting::is_inside(*this) || db_.is_writing()) return found;
  forget_declarations();
  return planned(module, name, sql);
}

void Connection::forget_declarations() {
  db_.forget_schema();
  activity_.outdated = false;
}

void Nesting::too_deep() { throw Error(std::string(sqlite::kStackTooDeep)); }

void Nesting::expand(Connection& connection, std::size_t inputs) {
  constexpr std::size_t kMostInputs = 10'000;
  connection.activity().expanded_inputs += inputs;
  if (connection.activity().expanded_inputs <= kMostInputs) return;
  throw Error(std::string(sqlite::kStackTooWide));
}

}  // namespace almanac
