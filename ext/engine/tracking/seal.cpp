// CREATE VIEW name_seal AS SELECT 'hash' AS `hash`, 1 AS `sales`, 0 AS `name:input`, ...
//
// 1 stands for a table and 0 for a view or an operator. In temp, the schema's name is joined on with ||. Names are
// aliases, so that renaming the operator renames those of its own views.
#include "engine/tracking/seal.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "engine/bind/catalog.h"
#include "engine/tracking/table_watch.h"
#include "values/checksum.h"
#include "values/text.h"

namespace almanac {
namespace {

// A view's own name is left out, since it follows the operator's.
std::uint64_t hash_of(const std::string& type, const std::string& sql) {
  if (type != "view") return checksum(sql);
  const std::vector<Token> tokens = tokenize(sql);
  return checksum(source_of(Tokens(tokens).subspan(std::min<std::size_t>(3, tokens.size()))));
}

// Of the objects' SQL, and of their unique indexes, which decide what REPLACE removes.
std::string fingerprint(sqlite::Database db, const std::vector<Origin>& objects) {
  std::map<std::string, std::set<std::string>> by_schema;
  for (const Origin& object : objects) by_schema[object.schema].insert(to_lower(object.name));
  std::uint64_t sum = 0;
  for (const auto& [schema, names] : by_schema) {
    sqlite::Statement all =
        db.prepare("SELECT tbl_name, type, sql FROM " + quote(schema) +
                   ".sqlite_schema WHERE type IN ('table', 'view') OR substr(sql, 1, 13) = 'CREATE UNIQUE'");
    while (all.step()) sum += names.contains(to_lower(all.text(0))) ? hash_of(all.text(1), all.text(2)) : 0;
  }
  return std::to_string(sum);
}

std::string problem_with_triggers(sqlite::Database db, const Identity& owner, const std::vector<Origin>& tables) {
  const std::string schema = quote(owner.schema) + ".sqlite_schema";
  sqlite::Statement earlier =
      db.prepare("SELECT name, tbl_name FROM " + schema + " WHERE type = 'trigger' AND rowid < (SELECT rowid FROM " +
                 schema + " WHERE type = 'view' AND name = ?1 COLLATE NOCASE)");
  std::map<std::string, std::string> table_of;
  for (earlier.with({Value::of_text(owner.companion(TableWatch::kSealSuffix))}); earlier.step();) {
    table_of[to_lower(earlier.text(0))] = earlier.text(1);
  }
  for (std::size_t i = 0; i < tables.size(); ++i) {
    for (const char* suffix : kWatchTriggers) {
      const std::string name = owner.companion(suffix + std::to_string(i + 1));
      if (same_name(table_of[to_lower(name)], tables[i].name)) continue;
      return "the trigger " + name + " has not been on " + tables[i].name + " all the time";
    }
  }
  return {};
}

}  // namespace

void create_seal(sqlite::Database db, const Identity& owner, const Dependencies& dependencies) {
  std::vector<Origin> objects;
  for (const Dependency& table : dependencies.tables) objects.push_back(table.origin);
  for (const Dependency& definition : dependencies.definitions) objects.push_back(definition.origin);
  std::vector<std::string> items{enclose(fingerprint(db, objects), '\'') + " AS `hash`"};
  for (const Origin& object : objects) {
    const std::string schema = same_name(object.schema, owner.schema) ? "" : " || " + enclose(object.schema, '\'');
    items.push_back((object.type == "table" ? "1" : "0") + schema + " AS " + quote(object.name));
  }
  db.execute("CREATE VIEW " + owner.companion_sql(TableWatch::kSealSuffix) + " AS SELECT " + join(items));
}

SealCheck check_seal(sqlite::Database db, const Identity& owner) {
  constexpr std::size_t kHead = 5;  // CREATE VIEW name AS SELECT
  const std::string name = owner.companion(TableWatch::kSealSuffix);
  const std::string sql = catalog::definition(db, owner.schema, "view", name);
  const std::vector<Token> tokens = tokenize(sql);
  const std::vector<Tokens> items = split(Tokens(tokens).subspan(std::min(kHead, tokens.size())));
  SealCheck check{.tables = {}, .problem = "the view " + name + " is missing or damaged"};
  if (items.empty() || std::ranges::any_of(items, [](Tokens item) { return item.size() < 3; })) return check;

  const std::vector<std::string> schemas = db.schemas();
  std::vector<Origin> objects;
  for (const Tokens item : std::span(items).subspan(1)) {
    const bool elsewhere = item.size() == 5 && same_name(owner.schema, "temp");
    objects.push_back({elsewhere ? item[2].unquoted() : owner.schema, item.back().unquoted(), "table"});
    if (elsewhere && std::ranges::count(schemas, objects.back().schema) == 0) return check;
    if (item[0].is("1")) check.tables.push_back(objects.back());
  }
  check.problem = fingerprint(db, objects) == items[0][0].unquoted()
                      ? problem_with_triggers(db, owner, check.tables)
                      : "the definition of a table, a view or a unique index that it depends on has changed";
  return check;
}

}  // namespace almanac
