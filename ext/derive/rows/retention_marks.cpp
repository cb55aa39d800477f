#include "derive/rows/retention_marks.h"

#include <algorithm>
#include <cassert>

#include "derive/binding/series_graph.h"
#include "engine/runtime/json.h"
#include "sqlite/secure_delete.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr const char* kMarksTable = "almanac_retention";

std::vector<std::size_t> part_columns(const SeriesDefinition& definition) {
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

PartTimes output_parts(const SeriesDefinition& definition) {
  const OutputTable& target = definition.target;
  std::vector<std::size_t> columns = target.columns;
  columns.resize(definition.width());
  if (target.series) columns.push_back(*target.series);
  return {target.input->names(columns), target.input->collations(columns)};
}

// Empty where the schema has no marks.
std::string marks_sql(sqlite::Database db, const std::string& schema) {
  if (db.type_of(schema, kMarksTable).empty()) return {};
  require_ordinary_table(db, schema, kMarksTable);
  return sqlite::qualified(schema, kMarksTable);
}

}  // namespace

std::vector<std::string> InputPart::names(const SeriesDefinition& definition) {
  return definition.input->names(part_columns(definition));
}

PartTimes InputPart::part_times(const SeriesDefinition& definition) {
  return {names(definition), definition.input->collations(part_columns(definition))};
}

InputPart::InputPart(const SeriesDefinition& definition, Row key, std::size_t source)
    : InputPart(key, definition.columns.series ? std::optional(definition.source_ids[source].get()) : std::nullopt) {}

InputPart::InputPart(Row key, std::optional<Value> id) {
  for (const Value value : key) values_.push_back(portable(value));
  if (id) values_.push_back(portable(*id));
}

RetentionMarks::RetentionMarks(const SeriesTable& table)
    : table_(table),
      definition_(table.definition()),
      input_marks_(InputPart::part_times(definition_)),
      output_marks_(output_parts(definition_)),
      direct_(definition_.reads_table()) {
  const auto load = [&](const Origin& origin, PartTimes& into) {
    for (const StoredMark& mark : marks_on(origin)) into.note(mark.names, values_of(mark.values), mark.time);
  };
  for (const Origin& input : marked_inputs()) load(input, input_marks_);
  if (const std::optional<Origin> output = table.stored_in()) load(*output, output_marks_);
}

std::vector<Origin> RetentionMarks::marked_inputs() const {
  // The marks in an upstream's output are those of its own series only.
  const SeriesPointer upstream = upstream_of(table_);
  if (upstream && (upstream->definition().target.is_own || upstream->definition().target.series)) return {};
  std::vector<Origin> tables = tables_behind(table_);
  if (const std::string former = direct_ ? former_name() : ""; !former.empty())
    tables.push_back({tables.front().schema, former, "table"});
  return tables;
}

// Empty unless the input had another name, which no other table has taken.
std::string RetentionMarks::former_name() const {
  const OwnedValue noted = table_.format().get("input");
  if (!noted.get().is_text()) return {};
  std::string name(noted.get().bytes());
  return table_.db().type_of(definition_.input->origin()->schema, name) == "table" ? "" : name;
}

std::vector<RetentionMarks::StoredMark> RetentionMarks::marks_on(const Origin& table) const {
  std::vector<StoredMark> all;
  const std::string marks = marks_sql(table_.db(), table.schema);
  if (marks.empty()) return all;
  JsonChecker json(table_.db());
  sqlite::Statement members = table_.db().prepare("SELECT key, value FROM json_each(?1)");
  sqlite::Statement rows = table_.db().prepare("SELECT series, deleted_before FROM " + marks + " WHERE input = ?1");
  for (rows.with({Value::of_text(table.name)}); rows.step();) {
    const ParsedTime time = parse_time(rows.column(1), {});
    if (time.outcome != Outcome::kOk || !json.accepts(rows.column(0))) {
      throw Damaged(std::string(kMarksTable) + " holds a row for " + table.name + " that cannot be read");
    }
    StoredMark& mark = all.emplace_back();
    mark.series = rows.text(0);
    mark.time = time.time.instant;
    for (members.with({rows.column(0)}); members.step();) {
      mark.names.push_back(members.text(0));
      mark.values.emplace_back(members.column(1));
    }
  }
  return all;
}

// It may name further columns, unless the series has no dimensions: any mark would then be its own.
bool RetentionMarks::names_series(const StoredMark& mark, Row key, bool is_output) const {
  const OutputTable& target = definition_.target;
  const auto value_in = [&](const Column& column) -> std::optional<Value> {
    const auto found = std::ranges::find_if(mark.names, [&](const auto& name) { return same_name(name, column.name); });
    return found == mark.names.end() ? std::nullopt : std::optional(mark.values[found - mark.names.begin()].get());
  };
  const auto is_same = [](Value noted, Value own, const Column& column) {
    return same_id(noted, portable(own).get(), column.collation);
  };
  for (std::size_t i = 0; i < key.size(); ++i) {
    const Column& column = table_.schema().columns[i];
    const std::optional<Value> noted = value_in(column);
    if (!noted || !is_same(*noted, key[i], column)) return false;
  }
  const std::optional<std::size_t> series = is_output ? target.series : definition_.columns.series;
  if (key.empty() && mark.names.size() != (series ? 1U : 0U)) return false;
  if (!series) return true;
  const Column& column = (*(is_output ? target.input : definition_.input))[*series];
  const std::optional<Value> noted = value_in(column);
  if (!noted) return !key.empty();
  return std::ranges::any_of(is_output ? std::span(&target.series_id, 1) : std::span(definition_.source_ids),
                             [&](const OwnedValue& id) { return is_same(*noted, id.get(), column); });
}

bool RetentionMarks::forget(Row key) const {
  bool found = false;
  const auto forget_on = [&](const Origin& table, bool is_output) {
    for (const StoredMark& mark : marks_on(table)) {
      if (!names_series(mark, key, is_output)) continue;
      table_.db().execute(
          "DELETE FROM " + sqlite::qualified(table.schema, kMarksTable) + " WHERE input = ?1 AND series = ?2",
          {Value::of_text(table.name), Value::of_text(mark.series)});
      sqlite::forget_index_samples(table_.db(), table.schema, kMarksTable);
      found = true;
    }
  };
  for (const Origin& input : marked_inputs()) forget_on(input, false);
  if (const OwnedValue last = table_.format().get("input"); definition_.input->missing() && last.get().is_text())
    forget_on({table_.identity().schema, std::string(last.get().bytes()), "table"}, false);
  if (const std::optional<Origin> output = table_.stored_in()) forget_on(*output, true);
  return found;
}

Instant RetentionMarks::erased(Row key) const {
  Instant latest = kBeginning;
  for (std::size_t source = 0; !input_marks_.empty() && source < definition_.sources(); ++source) {
    latest =
        std::max(latest, input_marks_.about(InputPart(definition_, key, source).values()).latest.value_or(kBeginning));
  }
  return latest;
}

Instant RetentionMarks::surely_erased(Row key) const {
  if (direct_) return erased(key);
  Instant latest = kBeginning;
  for (std::size_t source = 0; source < definition_.sources(); ++source)
    latest = std::max(latest, of_source(key, source));
  return latest;
}

Instant RetentionMarks::of_source(Row key, std::size_t source) const {
  if (input_marks_.empty()) return kBeginning;
  return input_marks_.about(InputPart(definition_, key, source).values()).latest_whole.value_or(kBeginning);
}

Instant RetentionMarks::wholly_erased(Row key) const {
  Instant least = kForever;
  for (std::size_t source = 0; source < definition_.sources(); ++source)
    least = std::min(least, of_source(key, source));
  return least;
}

Instant RetentionMarks::output_erased(Row key) const {
  if (output_marks_.empty()) return kBeginning;
  const OutputTable& target = definition_.target;
  const InputPart rows(key, target.series ? std::optional(target.series_id.get()) : std::nullopt);
  return output_marks_.about(rows.values()).latest.value_or(kBeginning);
}

void RetentionMarks::advance(Row key, std::size_t source, Instant mark) {
  assert(direct_);
  input_marks_.note(InputPart::names(definition_), InputPart(definition_, key, source).values(), mark);
  const sqlite::Database db = table_.db();
  const Origin& input = *definition_.input->origin();
  const std::string marks = sqlite::qualified(input.schema, kMarksTable);
  db.execute(
      "CREATE TABLE IF NOT EXISTS " + marks +
      "(input TEXT COLLATE NOCASE, series TEXT, deleted_before TEXT, PRIMARY KEY (input, series)) WITHOUT ROWID");
  db.execute("REPLACE INTO " + marks + "(input, series, deleted_before) VALUES (?1, ?2, ?3)",
             {Value::of_text(input.name),
              Value::of_text(
                  JsonWriter(db).object(InputPart::names(definition_), InputPart(definition_, key, source).values())),
              Value::of_text(TimeWriter().timestamp(mark))});
}

void RetentionMarks::follow_input() const {
  assert(direct_);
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
