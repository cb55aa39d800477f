#include "derive/rows/retention_marks.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "derive/binding/series_graph.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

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

// The rows of a derive_series may also be read, and deleted, as those of its table <name>_data.
std::optional<Origin> other_name_of(Connection& connection, const Origin& table) {
  constexpr std::string_view kSuffix = "_data";
  if (table.type == "virtual") {
    const SeriesPointer series = series_at(connection, table);
    return series && series->definition().target.is_own ? series->stored_in() : std::nullopt;
  }
  if (!table.name.ends_with(kSuffix)) return std::nullopt;
  const Origin owner{table.schema, table.name.substr(0, table.name.size() - kSuffix.size()), "virtual"};
  const SeriesPointer series = series_at(connection, owner);
  return series && series->definition().target.is_own ? std::optional(owner) : std::nullopt;
}

}  // namespace

std::vector<std::size_t> InputPart::columns(const SeriesDefinition& definition) {
  std::vector<std::size_t> found = definition.columns.dimensions;
  if (definition.columns.series) found.push_back(*definition.columns.series);
  return found;
}

std::vector<std::string> InputPart::names(const SeriesDefinition& definition) {
  return definition.input->names(columns(definition));
}

PartTimes InputPart::part_times(const SeriesDefinition& definition) {
  return {names(definition), definition.input->collations(columns(definition))};
}

InputPart::InputPart(const SeriesDefinition& definition, Row key, std::size_t source)
    : InputPart(key, definition.columns.series ? std::optional(definition.source_ids[source].get()) : std::nullopt) {}

InputPart::InputPart(Row key, std::optional<Value> id) {
  for (const Value value : key) values_.push_back(portable(value));
  if (id) values_.push_back(portable(*id));
}

RetentionMarks::RetentionMarks(const SeriesTable& table, const std::optional<std::vector<Value>>& only)
    : table_(table),
      definition_(table.definition()),
      input_marks_(InputPart::part_times(definition_)),
      output_marks_(output_parts(definition_)),
      direct_(can_expire(table.connection(), *definition_.input)),
      json_(table.db()) {
  const bool seeks = only &&
                     (*definition_.input)[definition_.columns.dimensions.front()].collation == Collation::kBinary &&
                     table.schema().columns.front().collation == Collation::kBinary;
  const auto load = [&](const Origin& origin, PartTimes& into) {
    const MarkList list(table.connection(), origin);
    for (const StoredMark& mark : seeks ? list.read(ranges_about(*only)) : list.read())
      into.note(mark.names, values_of(mark.values), mark.time);
  };
  for (const Origin& input : marked_inputs()) load(input, input_marks_);
  for (const Origin& output : marked_outputs()) load(output, output_marks_);
}

// The marks that begin with another column, and those that begin with one of the values, however it is spelled.
std::vector<MarkList::Range> RetentionMarks::ranges_about(std::span<const Value> first_dimension) {
  const std::string start = "{" + json_.value(Value::of_text(table_.schema().columns.front().name));
  std::vector<MarkList::Range> ranges{{"", start + ":"}, {start + ";", "~"}};
  for (const Value value : first_dimension) {
    for (const OwnedValue& spelling : spellings_of(portable(value).get(), Affinity::kNone)) {
      const std::string member = start + ":" + json_.value(spelling.get());
      ranges.insert(ranges.end(), {{member + ",", member + "-"}, {member + "}", member + "~"}});
    }
  }
  return ranges;
}

std::vector<Origin> RetentionMarks::marked_inputs() const {
  // The marks in an upstream's output are those of its own series only.
  const SeriesPointer upstream = upstream_of(table_);
  if (upstream && upstream->definition().target.series) return {};
  std::vector<Origin> tables = tables_behind(table_);
  for (const Origin& table : std::vector(tables)) {
    if (std::optional<Origin> other = other_name_of(table_.connection(), table)) tables.push_back(std::move(*other));
  }
  if (const std::string former = definition_.reads_table() ? former_name() : ""; !former.empty())
    tables.push_back({tables.front().schema, former, "table"});
  return tables;
}

std::vector<Origin> RetentionMarks::marked_outputs() const {
  std::vector<Origin> tables;
  if (const std::optional<Origin> output = table_.stored_in()) tables.push_back(*output);
  if (definition_.target.is_own) tables.push_back({table_.identity().schema, table_.identity().name, "virtual"});
  return tables;
}

// Empty unless the input had another name, which no other table has taken.
std::string RetentionMarks::former_name() const {
  const OwnedValue noted = table_.format().get("input");
  if (!noted.get().is_text()) return {};
  std::string name(noted.get().bytes());
  return table_.db().type_of(definition_.input->origin()->schema, name) == "table" ? "" : name;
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
    const MarkList list(table_.connection(), table);
    for (const StoredMark& mark : list.read()) {
      if (!names_series(mark, key, is_output)) continue;
      list.remove(mark.series);
      found = true;
    }
  };
  for (const Origin& input : marked_inputs()) forget_on(input, false);
  if (const OwnedValue last = table_.format().get("input"); definition_.input->missing() && last.get().is_text())
    forget_on({table_.identity().schema, std::string(last.get().bytes()), "table"}, false);
  for (const Origin& output : marked_outputs()) forget_on(output, true);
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
  const std::vector<std::string> names = InputPart::names(definition_);
  const InputPart part(definition_, key, source);
  input_marks_.note(names, part.values(), mark);
  if (!written_) written_.emplace(table_.connection(), definition_.input->origin().value());
  written_->set(json_.object(names, part.values()), mark);
}

void RetentionMarks::follow_input() const {
  const Origin& input = definition_.input->origin().value();
  const Value name = Value::of_text(input.name);
  if (compare(table_.format().get("input").get(), name) == 0) return;
  if (const std::string former = former_name(); !former.empty()) MarkList(table_.connection(), input).adopt(former);
  table_.format().set("input", name);
}

}  // namespace almanac::derive
