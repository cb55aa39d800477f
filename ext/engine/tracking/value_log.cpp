#include "engine/tracking/value_log.h"

#include <cassert>

#include "engine/bind/catalog.h"
#include "engine/storage/format.h"
#include "values/text.h"

namespace almanac {

void ValueLog::create() const {
  db_.execute("CREATE TABLE " + owner_.companion_sql(kSuffix) + "(" + join(columns_) + ")");
}

void ValueLog::attach(const Origin& table, const ChangeTriggers::Describe& describe) const {
  assert(table.type == "table");
  for (const char* suffix : kTriggers) db_.execute("DROP TRIGGER IF EXISTS " + owner_.companion_sql(suffix));
  const Collisions unique(db_, table);
  std::vector<std::string> collisions = unique.conditions;
  if (const catalog::TableOrder order = catalog::order_of(db_, table); order.by_rowid && !order.terms.empty()) {
    const std::string& rowid = order.terms[0].expression;
    collisions.insert(collisions.begin(), "held." + rowid + " = NEW." + rowid);
  }
  const ChangeTriggers triggers(db_, owner_, kSuffix, table, describe);
  const std::string displaced = triggers.notes_of_displaced(collisions);
  // The notes come before the change, since a RAISE in another trigger can stop one that runs after it.
  triggers.create("inserted", "AFTER INSERT", unique.has_defaults ? triggers.note("NEW") : "SELECT 0; ");
  triggers.create("updated", "BEFORE UPDATE",
                  triggers.naming_all_columns() + triggers.note("OLD") + triggers.note("NEW") + displaced);
  triggers.create("deleted", "BEFORE DELETE", triggers.note("OLD"));
  triggers.create("replaced", "BEFORE INSERT", triggers.note("NEW") + displaced);
}

std::string ValueLog::missing_trigger(const std::optional<Origin>& table) const {
  sqlite::Statement found = db_.prepare(
      "SELECT 1 FROM " + quote(owner_.schema) +
      ".sqlite_schema WHERE type = 'trigger' AND name = ?1 COLLATE NOCASE AND tbl_name = ?2 COLLATE NOCASE");
  for (const char* suffix : kTriggers) {
    std::string name = owner_.companion(suffix);
    if (!table || !found.with({Value::of_text(name), Value::of_text(table->name)}).step()) return name;
  }
  return {};
}

std::string ValueLog::log_sql() const {
  require_ordinary_table(db_, owner_.schema, owner_.companion(kSuffix));
  return owner_.companion_sql(kSuffix);
}

void ValueLog::read(const Sink& sink) const {
  std::vector<Value> row(columns_.size());
  for (auto notes = db_.prepare("SELECT " + join(columns_) + " FROM " + log_sql()); notes.step();) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = notes.column(static_cast<int>(i));
    sink(row);
  }
}

void ValueLog::clear() const {
  const std::string log = log_sql();
  // Deleting from an empty table would still write to the file.
  if (db_.prepare("SELECT 1 FROM " + log).step()) db_.execute("DELETE FROM " + log);
}

}  // namespace almanac
