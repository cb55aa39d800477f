#include "derive/marks.h"

#include "derive/links.h"
#include "engine/execution/json.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr const char* kMarksTable = "almanac_retention";

std::vector<std::size_t> part_columns(const Definition& definition) {
  std::vector<std::size_t> columns = definition.columns.dimensions;
  if (definition.columns.series) columns.push_back(*definition.columns.series);
  return columns;
}

// What comes back from JSON unchanged.
OwnedValue portable(Value value) {
  if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole))
    return OwnedValue(Value::of_integer(whole));
  return value.is_real() || value.type() == Type::kBlob ? OwnedValue(Value::of_text(literal(value)))
                                                        : OwnedValue(value);
}

// Empty where the schema has no marks.
std::string marks_sql(sqlite::Database db, const std::string& schema) {
  if (db.type_of(schema, kMarksTable).empty()) return {};
  require_ordinary_table(db, schema, kMarksTable);
  return sqlite::qualified(schema, kMarksTable);
}

}  // namespace

std::vector<std::string> Part::names(const Definition& definition) {
  return definition.input->names(part_columns(definition));
}

Ledger Part::ledger(const Definition& definition) {
  return {names(definition), definition.input->collations(part_columns(definition))};
}

Part::Part(const Definition& definition, Row key, std::size_t source) {
  for (const Value value : key) values_.push_back(portable(value));
  if (definition.columns.series) values_.push_back(portable(definition.source_ids[source].get()));
}

std::vector<Value> Part::values() const {
  std::vector<Value> row;
  for (const OwnedValue& value : values_) row.push_back(value.get());
  return row;
}

Marks::Marks(const DerivedSeries& table)
    : table_(table),
      definition_(table.definition()),
      ledger_(Part::ledger(definition_)),
      direct_(definition_.input->origin() && definition_.input->origin()->type == "table") {
  // The marks in an upstream's output are those of its own series only.
  const SeriesPointer upstream = upstream_of(table);
  if (upstream && (upstream->definition().target.is_own || upstream->definition().target.series)) return;
  for (const Origin& origin : tables_behind(table)) {
    load(origin, origin.name);
    if (const std::string former = direct_ ? former_name() : ""; !former.empty()) load(origin, former);
  }
}

// Empty unless the input had another name, which no other table has taken.
std::string Marks::former_name() const {
  const OwnedValue noted = table_.format().get("input");
  if (!noted.get().is_text()) return {};
  std::string name(noted.get().bytes());
  return table_.db().type_of(definition_.input->origin()->schema, name) == "table" ? "" : name;
}

void Marks::load(const Origin& table, const std::string& name) {
  const std::string marks = marks_sql(table_.db(), table.schema);
  if (marks.empty()) return;
  JsonChecker json(table_.db());
  sqlite::Statement members = table_.db().prepare("SELECT key, value FROM json_each(?1)");
  sqlite::Statement rows = table_.db().prepare("SELECT series, deleted_before FROM " + marks + " WHERE input = ?1");
  for (rows.with({Value::of_text(name)}); rows.step();) {
    const ParsedTime mark = parse_time(rows.column(1), {});
    if (mark.outcome != Outcome::kOk || !json.accepts(rows.column(0))) {
      throw Damaged(std::string(kMarksTable) + " holds a row for " + name + " that cannot be read");
    }
    std::vector<std::string> names;
    std::vector<Value> values;
    Arena arena;
    for (members.with({rows.column(0)}); members.step();) {
      names.push_back(members.text(0));
      values.push_back(arena.keep(members.column(1)));
    }
    ledger_.note(names, values, mark.time.instant);
    any_ = true;
  }
}

Instant Marks::erased(Row key) const {
  Instant latest = kBeginning;
  for (std::size_t source = 0; any_ && source < definition_.sources(); ++source) {
    latest = std::max(latest, ledger_.about(Part(definition_, key, source).values()).latest.value_or(kBeginning));
  }
  return latest;
}

Instant Marks::surely_erased(Row key) const {
  if (direct_) return erased(key);
  Instant latest = kBeginning;
  for (std::size_t source = 0; source < definition_.sources(); ++source)
    latest = std::max(latest, of_source(key, source));
  return latest;
}

Instant Marks::of_source(Row key, std::size_t source) const {
  return any_ ? ledger_.about(Part(definition_, key, source).values()).latest_whole.value_or(kBeginning) : kBeginning;
}

void Marks::advance(Row key, std::size_t source, Instant mark) const {
  const sqlite::Database db = table_.db();
  const Origin& input = *definition_.input->origin();
  const std::string marks = sqlite::qualified(input.schema, kMarksTable);
  db.execute(
      "CREATE TABLE IF NOT EXISTS " + marks +
      "(input TEXT COLLATE NOCASE, series TEXT, deleted_before TEXT, PRIMARY KEY (input, series)) WITHOUT ROWID");
  db.execute("REPLACE INTO " + marks + "(input, series, deleted_before) VALUES (?1, ?2, ?3)",
             {Value::of_text(input.name),
              Value::of_text(JsonWriter(db).object(Part::names(definition_), Part(definition_, key, source).values())),
              Value::of_text(TimeWriter().timestamp(mark))});
}

void Marks::follow_input() const {
  const Origin& input = *definition_.input->origin();
  const Value name = Value::of_text(input.name);
  if (compare(table_.format().get("input").get(), name) == 0) return;
  const std::string marks = marks_sql(table_.db(), input.schema);
  if (const std::string former = former_name(); !former.empty() && !marks.empty()) {
    table_.db().execute("UPDATE OR IGNORE " + marks + " SET input = ?1 WHERE input = ?2",
                        {name, Value::of_text(former)});
  }
  table_.format().set("input", name);
}

}  // namespace almanac::derive
