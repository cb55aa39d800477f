#include "derive/tracking.h"

#include <array>

#include "derive/series_id.h"
#include "engine/bind/catalog.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr std::array kTriggers{"inserted", "updated", "deleted", "replaced"};

std::vector<std::string> log_columns(const Definition& definition) {
  std::vector<std::string> names;
  while (names.size() < definition.width()) names.push_back("key" + std::to_string(names.size() + 1));
  names.emplace_back("time");
  return names;
}

// For the rowid and each unique index: the condition under which the row `held` collides with NEW.
std::vector<std::string> collisions(sqlite::Database db, const Origin& table) {
  const auto equal = [](const std::string& column) { return "held." + column + " = NEW." + column; };
  std::vector<std::string> conditions;
  const catalog::TableOrder order = catalog::order_of(db, table);
  if (order.by_rowid && !order.terms.empty()) conditions.push_back(equal(order.terms[0].expression));
  for (sqlite::Statement index = catalog::pragma(db, table.schema, "index_list", table.name); index.step();) {
    if (index.integer(2) == 0) continue;
    std::vector<std::string> terms;
    // Leaving out an indexed expression notes more rows than collide, which is harmless.
    for (auto key = catalog::pragma(db, table.schema, "index_xinfo", index.text(1)); key.step();) {
      if (key.integer(5) == 0 || key.column(2).is_null()) continue;
      terms.push_back(equal(quote(key.text(2))) + " COLLATE " + quote(key.text(4)));
    }
    // A partial index would not serve the look-up, and each write would scan the table.
    if (!terms.empty() && index.integer(4) == 0) conditions.push_back(join(terms, " AND "));
  }
  return conditions;
}

// Before an update, SQLite computes NEW's generated columns from just the columns that are set or that a trigger names.
// This statement names them all.
std::string naming_all_columns(sqlite::Database db, const Origin& table) {
  std::vector<std::string> ordinary;
  bool any_generated = false;
  for (sqlite::Statement column = catalog::pragma(db, table.schema, "table_xinfo", table.name); column.step();) {
    const bool generated = column.integer(6) != 0;
    any_generated |= generated;
    if (!generated) ordinary.push_back("NEW." + quote(column.text(1)));
  }
  return any_generated ? "SELECT " + join(ordinary) + "; " : "";
}

}  // namespace

bool Tracking::uses_triggers() const {
  const std::optional<Origin>& origin = table_.definition().input->origin();
  return !origin || origin->type != "virtual";
}

void Tracking::create() const {
  const std::optional<Origin>& origin = table_.definition().input->origin();
  if (!origin || (origin->type != "table" && !upstream_of(table_))) {
    throw Error(
        "track_changes needs an ordinary table or another derive_series as input; name the table that holds the "
        "readings, or use lookback");
  }
  table_.db().execute("CREATE TABLE " + table_.identity().companion_sql("changes") + "(" +
                      join(log_columns(table_.definition())) + ")");
  if (uses_triggers()) create_triggers();
}

std::string Tracking::note(const std::string& row, const std::string& from, const std::string& condition) const {
  const Definition& definition = table_.definition();
  const auto cell = [&](std::size_t column) { return row + "." + quote(definition.input->source_name(column)); };
  std::vector<std::string> cells;
  for (const std::size_t dimension : definition.columns.dimensions) cells.push_back(cell(dimension));
  cells.push_back(cell(definition.columns.time));
  std::vector<std::string> conditions;
  if (!condition.empty()) conditions.push_back(condition);
  if (definition.columns.series) {
    std::vector<std::string> ids;
    const Affinity affinity = (*definition.input)[*definition.columns.series].affinity();
    for (const OwnedValue& id : definition.source_ids) {
      for (const OwnedValue& spelling : spellings_of(id.get(), affinity)) ids.push_back(literal(spelling.get()));
    }
    conditions.push_back("+" + cell(*definition.columns.series) + " IN (" + join(ids) + ")");
  }
  return "INSERT INTO " + quote(table_.identity().companion("changes")) + " SELECT " + join(cells) + from +
         (conditions.empty() ? "" : " WHERE " + join(conditions, " AND ")) + "; ";
}

// REPLACE fires no DELETE trigger for the rows that it removes.
std::string Tracking::notes_of_displaced() const {
  const Origin& input = *table_.definition().input->origin();
  std::string notes;
  for (const std::string& collision : collisions(table_.db(), input)) {
    notes += note("held", " FROM " + quote(input.name) + " AS held", collision);
  }
  return notes.empty() ? "SELECT 0; " : notes;
}

void Tracking::create_triggers() const {
  const Identity& identity = table_.identity();
  const Origin& input = *table_.definition().input->origin();
  const std::string on =
      same_name(identity.schema, "temp") ? sqlite::qualified(input.schema, input.name) : quote(input.name);
  const auto create = [&](std::string_view suffix, const std::string& event, const std::string& body) {
    table_.db().execute("CREATE TRIGGER " + identity.companion_sql(suffix) + " " + event + " ON " + on + " BEGIN " +
                        body + "END");
  };
  const std::string displaced = notes_of_displaced();
  create("inserted", "AFTER INSERT", note("NEW"));
  create("updated", "BEFORE UPDATE", naming_all_columns(table_.db(), input) + note("OLD") + note("NEW") + displaced);
  create("deleted", "AFTER DELETE", note("OLD"));
  create("replaced", "BEFORE INSERT", displaced);
}

void Tracking::check() const {
  if (!uses_triggers()) return;
  const Identity& identity = table_.identity();
  const std::optional<Origin>& input = table_.definition().input->origin();
  sqlite::Statement found = table_.db().prepare(
      "SELECT 1 FROM " + quote(identity.schema) +
      ".sqlite_schema WHERE type = 'trigger' AND name = ?1 COLLATE NOCASE AND tbl_name = ?2 COLLATE NOCASE");
  for (const char* suffix : kTriggers) {
    const std::string name = identity.companion(suffix);
    if (input && found.with({Value::of_text(name), Value::of_text(input->name)}).step()) continue;
    throw Error("the trigger " + name +
                " has vanished, so track_changes may have missed changes; call derive_series_update(" +
                enclose(identity.name, '\'') + ") to recompute every row and track again");
  }
}

void Tracking::restart() const {
  clear();
  if (!uses_triggers()) return;
  const std::optional<Origin>& input = table_.definition().input->origin();
  if (!input || input->type != "table") throw Error("track_changes needs the input to be a table again; restore it");
  for (const char* suffix : kTriggers) {
    table_.db().execute("DROP TRIGGER IF EXISTS " + table_.identity().companion_sql(suffix));
  }
  create_triggers();
}

std::string Tracking::log_sql() const {
  table_.format().require_table("changes");
  return table_.identity().companion_sql("changes");
}

void Tracking::read(const Sink& sink) const {
  std::vector<Value> row(table_.definition().width() + 1);
  for (auto notes = table_.db().prepare("SELECT " + join(log_columns(table_.definition())) + " FROM " + log_sql());
       notes.step();) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = notes.column(static_cast<int>(i));
    sink(row);
  }
}

void Tracking::clear() const {
  const std::string log = log_sql();
  // Deleting from an empty table would still write to the file.
  if (table_.db().prepare("SELECT 1 FROM " + log).step()) table_.db().execute("DELETE FROM " + log);
}

}  // namespace almanac::derive
