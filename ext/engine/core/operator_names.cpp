#include "engine/core/operator_names.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "engine/catalog/catalog.h"
#include "values/text.h"

namespace almanac {

Identity operator_named(Connection& connection, std::string_view name) {
  const sqlite::Database db = connection.db();
  const std::optional<Origin> unqualified = catalog::locate(db, "", name);
  std::vector<std::string> names;
  for (const Identity& table : connection.tables()) {
    if (unqualified ? unqualified->schema == table.schema && unqualified->name == table.name
                    : same_name(table.schema + "." + table.name, name))
      return table;
    names.push_back(table.name);
  }
  throw Error("there is no operator named " + std::string(name) + "; " +
              (names.empty() ? "make one with CREATE VIRTUAL TABLE" : suggest(name, names)));
}

// A table with its module's own name is that module's function.
bool is_operator(const Connection& connection, const Origin& table) {
  constexpr std::size_t kUsing = 4;  // CREATE VIRTUAL TABLE name USING module
  const std::string sql = catalog::definition(connection.db(), table.schema, "table", table.name);
  const std::vector<Token> tokens = tokenize(sql);
  if (tokens.size() <= kUsing + 1 || !tokens[kUsing].is("using")) return false;
  const std::string name = to_lower(tokens[kUsing + 1].unquoted());
  const auto is_it = [&](const Module& module) {
    return module.name == name && module.table != nullptr && (module.eponymous == nullptr || table.name != name);
  };
  return std::ranges::any_of(connection.families(),
                             [&](const Family& family) { return std::ranges::any_of(family.modules, is_it); });
}

std::optional<Identity> front_end_named(const Connection& connection, const Origin& table) {
  if (table.type != "virtual") return std::nullopt;
  for (const Identity& each : connection.tables()) {
    if (same_name(each.schema, table.schema) && same_name(each.name, table.name))
      return module_of(connection, each).is_front_end() ? std::optional(each) : std::nullopt;
  }
  return std::nullopt;
}

const Module& module_of(const Connection& connection, const Identity& table) {
  for (const Family& family : connection.families()) {
    const auto found = std::ranges::find(family.modules, table.module, &Module::name);
    if (found != family.modules.end()) return *found;
  }
  throw Error("there is no module " + table.module);
}

}  // namespace almanac
