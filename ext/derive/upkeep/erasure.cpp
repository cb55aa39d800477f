#include "derive/upkeep/erasure.h"

#include <algorithm>
#include <array>
#include <utility>

#include "derive/upkeep/episode_readers.h"
#include "derive/upkeep/released_upkeep.h"
#include "engine/tracking/subscription.h"

namespace almanac::derive {
namespace {

bool is_key(const SeriesTable& table, Row row, Row key) {
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (compare(row[i], key[i], table.schema().columns[i].collation) != 0) return false;
  }
  return true;
}

// Another series that lay behind one of these marks gets one of its own, as its readings are no less deleted.
void erase_marks(const SeriesTable& table, SeriesGraph& graph, Row key) {
  std::vector<std::pair<SeriesPointer, RetentionMarks>> marked;
  for (const SeriesGraph::SeriesNode& node : graph.nodes()) {
    RetentionMarks marks(*node.table);
    if (marks.any()) marked.emplace_back(node.table, std::move(marks));
  }
  if (!RetentionMarks(table).forget(key)) return;
  for (const auto& entry : marked) {
    const RetentionMarks& before = entry.second;
    const RetentionMarks after(*entry.first);
    SeriesStore store(*entry.first);
    SeriesNotes notes(*entry.first, store);
    store.each_key([&](Row other) {
      const Instant mark = before.erased(other);
      if (mark > after.erased(other) && mark > notes.mark(other) && store.newest(other))
        notes.set_times(Note::kMark, other, std::array{mark});
    });
  }
}

}  // namespace

ErasedRows erase_series(const SeriesTable& table, SeriesGraph& graph, Row key) {
  SeriesStore store(table);
  SeriesNotes notes(table, store);
  const Row spelled = store.held_key(key);
  ErasedRows erased{.count = 0, .rows = ChangedRows{.key = SeriesKey(spelled.begin(), spelled.end())}};
  const std::vector<Value> held = values_of(erased.rows.key);
  if (const std::optional<Instant> oldest = store.oldest(held)) {
    erased.rows.times = erased.rows.removed = {*oldest, store.newest(held).value() + kTick};
  }
  if (table.is_released()) ReleasedUpkeep::erase(table, notes, held);
  notes.erase(held);
  erased.count = store.remove_all(held);
  erase_marks(table, graph, held);
  erase_episodes(table, held);
  Subscription(table.connection(), table.identity()).erase([&](Row row) {
    return is_key(table, row, held) || is_key(table, row, key);
  });
  return erased;
}

std::vector<SeriesKey> series_within(const SeriesTable& from, Row key, const SeriesTable& to) {
  const std::optional<std::vector<std::size_t>> positions = dimensions_in(to, from);
  if (!positions || key.empty()) return {};
  std::vector<SeriesKey> found;
  std::vector<Value> shared(key.size());
  SeriesStore(to).each_key([&](Row other) {
    for (std::size_t i = 0; i < shared.size(); ++i) shared[i] = other[(*positions)[i]];
    if (is_key(from, shared, key)) found.emplace_back(other.begin(), other.end());
  });
  return found;
}

std::vector<SeriesKey> series_with_readings(const SeriesTable& table, SeriesGraph& graph) {
  ExecutionContext context(table, false);
  Deriver deriver(table, graph, context);
  std::vector<SeriesKey> found;
  for (std::uint32_t id = 0; id < deriver.source().size(); ++id) {
    deriver.visit(id, [&](const SeriesPosition& series) {
      if (deriver.extent(series, Exactness::kIndexEnds).last) found.emplace_back(series.key.begin(), series.key.end());
    });
  }
  return found;
}

std::vector<SeriesKey> series_without_readings(const SeriesTable& table, SeriesGraph& graph,
                                               std::vector<SeriesKey> among) {
  const SeriesDefinition& definition = table.definition();
  Groups left(definition.input->collations(definition.columns.dimensions));
  for (const SeriesKey& key : series_with_readings(table, graph)) left.insert(values_of(key));
  std::erase_if(among, [&](const SeriesKey& key) { return !left.insert(values_of(key)).is_new; });
  return among;
}

}  // namespace almanac::derive
