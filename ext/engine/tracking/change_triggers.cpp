#include "engine/tracking/change_triggers.h"

#include <map>
#include <utility>

#include "engine/bind/catalog.h"
#include "values/text.h"

namespace almanac {
namespace {

struct ColumnRules {
  bool generated;
  bool defaulted;  // NOT NULL, with a default
};

std::map<std::string, ColumnRules> column_rules(sqlite::Database db, const Origin& table) {
  std::map<std::string, ColumnRules> rules;
  for (sqlite::Statement column = catalog::pragma(db, table.schema, "table_xinfo", table.name); column.step();) {
    rules[column.text(1)] = {column.integer(6) != 0, column.integer(3) != 0 && !column.column(4).is_null()};
  }
  return rules;
}

}  // namespace

Collisions::Collisions(sqlite::Database db, const Origin& table) {
  std::map<std::string, ColumnRules> rules = column_rules(db, table);
  for (const auto& [name, column] : rules) has_defaults |= column.defaulted;
  for (sqlite::Statement index = catalog::pragma(db, table.schema, "index_list", table.name); index.step();) {
    if (index.integer(2) == 0) continue;
    const bool partial = index.integer(4) != 0;
    bool opaque = partial;
    std::vector<std::string> terms;
    for (auto key = catalog::pragma(db, table.schema, "index_xinfo", index.text(1)); key.step();) {
      if (key.integer(5) == 0) continue;
      opaque |= key.column(2).is_null() || rules[key.text(2)].generated;
      // Leaving out an indexed expression notes more rows than collide, which is harmless.
      if (key.column(2).is_null()) continue;
      const std::string column = quote(key.text(2));
      terms.push_back("held." + column + " = NEW." + column + " COLLATE " + quote(key.text(4)));
      if (rules[key.text(2)].defaulted) defaulted.push_back("NEW." + column + " IS NULL");
    }
    if (opaque) opaque_index = index.text(1);
    // A partial index would not serve the look-up, and each write would scan the table.
    if (!terms.empty() && !partial) conditions.push_back(join(terms, " AND "));
  }
}

ChangeTriggers::ChangeTriggers(sqlite::Database db, Identity owner, std::string_view log_suffix, Origin table,
                               Describe describe)
    : db_(db),
      owner_(std::move(owner)),
      log_(quote(owner_.companion(log_suffix))),
      table_(std::move(table)),
      describe_(std::move(describe)) {}

std::string ChangeTriggers::insert(const Note& note, const std::string& from) const {
  return "INSERT INTO " + log_ + " SELECT " + note.cells + from +
         (note.condition.empty() ? "" : " WHERE " + note.condition) + "; ";
}

std::string ChangeTriggers::notes_of_displaced(const std::vector<std::string>& collisions) const {
  const Note held = describe_("held");
  std::string notes;
  for (const std::string& collision : collisions) {
    notes += insert({held.cells, collision + (held.condition.empty() ? "" : " AND " + held.condition)},
                    " FROM " + quote(table_.name) + " AS held");
  }
  return notes;
}

std::string ChangeTriggers::naming_all_columns() const {
  std::vector<std::string> ordinary;
  bool any_generated = false;
  for (sqlite::Statement column = catalog::pragma(db_, table_.schema, "table_xinfo", table_.name); column.step();) {
    const bool generated = column.integer(6) != 0;
    any_generated |= generated;
    if (!generated) ordinary.push_back("NEW." + quote(column.text(1)));
  }
  return any_generated ? "SELECT " + join(ordinary) + "; " : "";
}

void ChangeTriggers::create(std::string_view suffix, const std::string& event, const std::string& body,
                            const std::string& when) const {
  // A trigger that names its own schema makes its file fail to ATTACH under another name.
  const std::string on =
      same_name(owner_.schema, "temp") ? sqlite::qualified(table_.schema, table_.name) : quote(table_.name);
  db_.execute("CREATE TRIGGER " + owner_.companion_sql(suffix) + " " + event + " ON " + on +
              (when.empty() ? "" : " WHEN " + when) + " BEGIN " + body + "END");
}

}  // namespace almanac
