#include "engine/tracking/released_tracking.h"

#include <algorithm>
#include <string>

#include "values/text.h"

namespace almanac {
namespace {

struct ReleasedObject {
  Companion companion;
  const char* type;
  const char* pattern;  // that its SQL has, for GLOB
};

// In the order in which they can be removed.
std::vector<ReleasedObject> released_objects() {
  using enum Companion::Kind;
  std::vector<ReleasedObject> all;
  for (const char* suffix : {"oninsert", "onupdate", "ondelete"})
    all.push_back({Companion{kTrigger, suffix, /*numbered=*/true}, "trigger", "*_notes` *"});
  for (const char* suffix : {"updated", "deleted", "replaced"})
    all.push_back({Companion{kTrigger, suffix}, "trigger", "*_changes` *"});
  all.push_back({Companion{kTrigger, "inserted"}, "trigger", "*_changes` *"});
  all.push_back({Companion{kTrigger, "inserted"}, "trigger", "* BEGIN SELECT 0; END"});
  all.push_back({Companion{kView, "seal"}, "view", "* AS `hash`*"});
  all.push_back({Companion{kTable, "notes"}, "table", "*(source, row, steady)"});
  all.push_back({Companion{kTable, "changes"}, "table", "CREATE TABLE *(time)"});
  all.push_back({Companion{kTable, "changes"}, "table", "*(key1, *time)"});
  return all;
}

std::vector<std::string> instances_of(sqlite::Database db, const Identity& owner, const ReleasedObject& object) {
  std::vector<std::string> names;
  sqlite::Statement found =
      db.prepare("SELECT name FROM " + quote(owner.schema) +
                 ".sqlite_schema WHERE type = ?1 AND rtrim(name, ?2) = ?3 COLLATE NOCASE AND sql GLOB ?4");
  found.with({Value::of_text(object.type), Value::of_text(object.companion.numbered ? "0123456789" : ""),
              Value::of_text(owner.companion(object.companion.suffix)), Value::of_text(object.pattern)});
  while (found.step()) names.push_back(found.text(0));
  return names;
}

}  // namespace

std::vector<Companion> released_tracking_companions() {
  std::vector<Companion> all;
  for (const ReleasedObject& object : released_objects()) {
    if (all.empty() || all.back().suffix != object.companion.suffix) all.push_back(object.companion);
  }
  return all;
}

bool is_released_tracking(std::string_view suffix) {
  return std::ranges::count(released_tracking_companions(), suffix, &Companion::suffix) > 0;
}

bool has_released_tracking(sqlite::Database db, const Identity& owner, std::string_view suffix) {
  return std::ranges::any_of(released_objects(), [&](const ReleasedObject& object) {
    return object.companion.suffix == suffix && !instances_of(db, owner, object).empty();
  });
}

void remove_released_tracking(Connection& connection, const Identity& owner) {
  const sqlite::Database db = connection.db();
  for (const ReleasedObject& object : released_objects()) {
    const bool is_table = object.companion.kind == Companion::Kind::kTable;
    for (const std::string& name : instances_of(db, owner, object)) {
      db.execute((is_table ? "DELETE FROM" : "DROP " + std::string(object.type)) + " " +
                 sqlite::qualified(owner.schema, name));
      if (is_table) connection.drop_later(owner.schema, name);
    }
  }
}

}  // namespace almanac
