#include "derive/tracking.h"

#include <string>
#include <utility>
#include <vector>

#include "derive/series_graph.h"
#include "derive/series_id.h"
#include "engine/tracking/subscription.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

ChangeTriggers::Note note_of(const SeriesDefinition& definition, const std::string& row) {
  const auto cell = [&](std::size_t column) { return row + "." + quote(definition.input->source_name(column)); };
  std::vector<std::string> cells;
  for (const std::size_t dimension : definition.columns.dimensions) cells.push_back(cell(dimension));
  cells.push_back(cell(definition.columns.time));
  if (!definition.columns.series) return {join(cells)};
  std::vector<std::string> ids;
  const Affinity affinity = (*definition.input)[*definition.columns.series].affinity();
  for (const OwnedValue& id : definition.source_ids) {
    for (const OwnedValue& spelling : spellings_of(id.get(), affinity)) ids.push_back(literal(spelling.get()));
  }
  return {join(cells), "+" + cell(*definition.columns.series) + " IN (" + join(ids) + ")"};
}

}  // namespace

ValueLog change_log(const SeriesTable& table) {
  std::vector<std::string> names;
  while (names.size() < table.definition().width()) names.push_back("key" + std::to_string(names.size() + 1));
  names.emplace_back("time");
  return {table.db(), table.identity(), std::move(names)};
}

bool Tracking::uses_triggers() const {
  const std::optional<Origin>& origin = table_.definition().input->origin();
  return !origin || origin->type != "virtual";
}

void Tracking::attach() const {
  const SeriesDefinition& definition = table_.definition();
  if (uses_triggers()) {
    change_log(table_).attach(*definition.input->origin(), [&](const auto& row) { return note_of(definition, row); });
  }
  if (definition.reads_other_tables) watch_other_tables();
}

void Tracking::create() const {
  if (!table_.definition().reads_table() && !upstream_of(table_)) {
    throw Error(
        "track_changes needs an ordinary table or another derive_series as input; name the table that holds the "
        "readings, or use lookback");
  }
  const Identity& identity = table_.identity();
  if (table_.db().type_of(identity.schema, identity.companion(ValueLog::kSuffix)).empty()) change_log(table_).create();
  attach();
}

void Tracking::check() const {
  const std::string name =
      uses_triggers() ? change_log(table_).missing_trigger(table_.definition().input->origin()) : "";
  if (name.empty()) return;
  throw Error("the trigger " + name +
              " has vanished, so track_changes may have missed changes; call derive_series_update(" +
              enclose(table_.identity().name, '\'') + ") to recompute every row and track again");
}

void Tracking::restart() const {
  change_log(table_).clear();
  if (uses_triggers() && !table_.definition().reads_table()) {
    throw Error("track_changes needs the input to be a table again; restore it");
  }
  attach();
}

// The definition's own rows do not count, or each run would call for another.
void Tracking::watch_other_tables() const {
  const Identity& identity = table_.identity();
  std::vector<std::string> views;
  for (const std::string& suffix : table_.definition().expressions.views()) views.push_back(identity.companion(suffix));
  Dependencies read = dependencies_of(table_.connection(), identity.schema, views);
  std::vector<Origin> own;
  for (const char* suffix : {"data", "meta", "counted"}) own.push_back({identity.schema, identity.companion(suffix)});
  if (table_.stored_in() && !reads_directly(table_, *table_.stored_in())) own.push_back(*table_.stored_in());
  std::erase_if(read.tables, [&](const Dependency& table) { return is_among(own, table.origin); });
  const bool trackable = Subscription::obstacle_to_tracking(table_.db(), identity.schema, read).empty();
  Subscription(table_.connection(), identity).start(trackable ? read : Dependencies{});
}

bool Tracking::other_tables_changed() const {
  if (!table_.definition().reads_other_tables ||
      Subscription(table_.connection(), table_.identity()).changes().unknown.empty()) {
    return false;
  }
  watch_other_tables();
  return true;
}

}  // namespace almanac::derive
