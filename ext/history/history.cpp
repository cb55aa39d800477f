#include "history/history.h"

#include <algorithm>
#include <string>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/scan/execution_context.h"
#include "engine/stored/strays.h"
#include "history/load.h"
#include "history/redefinition.h"
#include "history/time_reader.h"
#include "values/text.h"

namespace almanac::history {
namespace {

bool is_deleted(const HistoryDefinition& definition, Row row, RowKey key, Diagnostics& diagnostics) {
  if (!definition.dimension.marks_deleted) return false;
  if (const std::optional<bool> truth = truth_of(row.back())) return *truth;
  diagnostics.unreadable(row.back(), "true or false", (*definition.input)[definition.input_columns.back()].name, key,
                         "make it 1 or 0 in the input, as with (SELECT ..., operation = 'delete' AS gone ...)");
  return false;
}

}  // namespace

History::History(BindContext& context) : definition_(define_history(context)), reader_(context, definition_, schema_) {}

template <class Work>
std::int64_t History::atomically(const Work& work) {
  edit_.reset();
  std::int64_t result = 0;
  connection().run_atomically(identity(), [&] {
    HistoryWriter writer(connection().db(), identity(), definition_, StoredTimelines::Visits::kOnce);
    result = work(writer);
    tie_strays_beside(*this);
  });
  return result;
}

std::int64_t History::load(std::optional<Value> time) {
  // The present time is taken under the write lock, so that rival loads get their times in order.
  return atomically([&](HistoryWriter& writer) { return load_rows(writer, TimeReader(definition_).of_load(time)); });
}

std::int64_t History::load_rows(HistoryWriter& writer, Time time) const {
  const Dimension& dimension = definition_.dimension;
  require_loadable_input(connection().db(), definition_);
  RowPool exports;
  LoadFacts facts = writer.log.facts_for(time);
  if (dimension.snapshots) facts.exports = writer.timelines.exports(exports);
  DimensionLoad load(dimension, std::move(facts));
  if (load.needs_all_keys()) {
    writer.tables.visit_latest([&](const Version& version, Instant changed_at) {
      if (load.add_latest(version, changed_at)) return;
      throw Damaged("the business key (" + dimension.describe_key(version.values) + ") has two latest versions");
    });
    writer.timelines.visit_keys(EventLayer::kEdits,
                                [&](std::string_view identity, Instant last) { load.note_edited(identity, last); });
  }
  if (load.needs_keys_without_versions()) {
    writer.timelines.visit_keys(EventLayer::kRows,
                                [&](std::string_view identity, Instant /*last*/) { load.add_unversioned(identity); });
  }

  ExecutionContext context(*this);
  Diagnostics& diagnostics = context.diagnostics();
  const TimeReader times(definition_);
  const std::vector<std::string> key_names = dimension.key_names();
  std::vector<Value> key_values(key_names.size());
  const auto key_of = [&](Row row) {
    std::ranges::transform(dimension.key, key_values.begin(), [&](std::size_t i) { return row[i]; });
    return RowKey{key_names, key_values};
  };
  std::vector<Value> order(dimension.order.size());
  context.scan({.input = *definition_.input, .columns = definition_.input_columns, .ordered = true}, [&](Row row) {
    if (std::ranges::all_of(row, &Value::is_blank)) return;  // an empty line of a file
    definition_.retyped.check(row);
    const RowKey key = key_of(row);
    const std::optional<Time> own = times.of_row(row, key, diagnostics);
    for (std::size_t i = 0; i < order.size(); ++i)
      order[i] = sort_value(row[dimension.attributes.size() + i], dimension.order[i]);
    load.add_row(row, order, own, is_deleted(definition_, row, key, diagnostics));
  });
  const std::int64_t changed = load.apply(writer.timelines, context.interrupts());
  writer.log.record(time, changed);
  return changed;
}

std::int64_t History::undo() {
  return atomically([](HistoryWriter& writer) { return writer.log.undo(); });
}

std::vector<Value> History::row_with_key(Row fields) const {
  const Dimension& dimension = definition_.dimension;
  std::vector<Value> row(dimension.attributes.size());
  std::vector<std::string> names;
  for (const std::size_t i : definition_.listed_key) {
    if (names.size() < fields.size()) row[i] = fields[names.size()];
    names.push_back(dimension.attributes[i].name);
  }
  if (fields.size() != names.size()) throw Error("the business key is (" + join(names) + "); give one value for each");
  definition_.retyped.check(row);
  return row;
}

std::int64_t History::erase(Row fields) {
  const std::vector<Value> row = row_with_key(fields);
  Conformer conformer(definition_.dimension);
  return atomically([&](HistoryWriter& writer) { return writer.timelines.erase(conformer.conform(row)); });
}

std::int64_t History::empty(Value from, Value to, Row fields) {
  const std::vector<Value> row = row_with_key(fields);
  Conformer conformer(definition_.dimension);
  const TimeReader times(definition_);
  const Version edit{.from = times.bound(from, "from", kBeginning),
                     .to = times.bound(to, "to", kForever),
                     .values = conformer.conform(row)};
  if (edit.validity().empty()) {
    throw Error("the stretch from " + describe(from) + " to " + describe(to) +
                " does not end after it starts; its end is the first moment that is left as it is");
  }
  return atomically([&](HistoryWriter& writer) {
    const std::int64_t cut = KeyRevision(definition_.dimension, writer.timelines).empty(edit);
    writer.log.record(std::nullopt, cut > 0 ? 1 : 0);
    return cut;
  });
}

void History::write(const Change& change) {
  if (change.kind != Change::Kind::kInsert) {
    throw Error(
        "UPDATE and DELETE are refused; overwrite a stretch of time with INSERT OR REPLACE, or call history_load, "
        "history_delete, history_undo or history_erase");
  }
  definition_.retyped.check(change.values.subspan(1));
  if (!edit_ || !edit_->goes_on()) edit_ = std::make_shared<OpenEdit>(connection(), identity(), definition_);
  try {
    std::shared_ptr(edit_)->add(change);
  } catch (...) {
    edit_.reset();
    throw;
  }
}

void History::redefine(Operator& previous) {
  adapt_tables(connection().db(), identity(), dynamic_cast<History&>(previous).definition_, definition_);
}

void History::on_transaction(TransactionEvent event, int /*savepoint*/) {
  if (edit_ && edit_->is_ended_by(event)) edit_.reset();
  // A change of schema builds this object anew. After the first row of an INSERT, that would cut one edit in two.
  if (event == TransactionEvent::kBegin && connection().activity().pending_work == nullptr) {
    HistoryTables stored = tables();
    stored.check();
    stored.migrate();
  }
}

std::string History::verify() {
  return damage_found_by([&] { tables().audit(); });
}

Module history_module() {
  Module module{.name = kModule,
                .help = "A slowly changing dimension: the versions of each business key that history_load has seen",
                .options = history_options(),
                .table = define<History>,
                .stores = true,
                .companions = {{Companion::Kind::kTable, StoredFormat::kSuffix}}};
  for (const char* suffix : HistoryTables::kAll) module.companions.push_back({Companion::Kind::kTable, suffix});
  return module;
}

}  // namespace almanac::history
