#include "derive/upkeep/released_upkeep.h"

#include <algorithm>
#include <string>

#include "engine/catalog/catalog.h"
#include "engine/tracking/released_tracking.h"

namespace almanac::derive {
namespace {

constexpr const char* kChanges = "changes";

}  // namespace

bool ReleasedUpkeep::has_counts(const SeriesTable& table) {
  const Identity& identity = table.identity();
  return catalog::definition(table.db(), identity.schema, "table", identity.companion(kCounts))
      .ends_with("(series TEXT, since INTEGER, readings INTEGER, PRIMARY KEY (series, since)) WITHOUT ROWID");
}

void ReleasedUpkeep::erase(const SeriesTable& table, SeriesNotes& notes, Row key) {
  const Identity& identity = table.identity();
  if (has_counts(table)) {
    table.db().execute("DELETE FROM " + identity.companion_sql(kCounts) + " WHERE series = ?1",
                       {Value::of_text(notes.stored_name(key))});
  }
  if (!has_released_tracking(table.db(), identity, kChanges)) return;
  std::string sql = "DELETE FROM " + identity.companion_sql(kChanges) + " WHERE 1";
  for (std::size_t i = 0; i < key.size(); ++i) {
    sql += " AND key" + std::to_string(i + 1) + " IS ? COLLATE " +
           std::string(keyword(table.schema().columns[i].collation));
  }
  table.db().prepare(sql).with(key).run();
}

ReleasedUpkeep::ReleasedUpkeep(Deriver& deriver)
    : deriver_(deriver),
      table_(deriver.table()),
      was_tracked_(has_released_tracking(table_.db(), table_.identity(), kChanges)) {
  if (!has_counts(table_)) return;
  table_.format().require_table(kCounts);
  counts_ = table_.db().prepare("SELECT since, readings FROM " + table_.identity().companion_sql(kCounts) +
                                " WHERE series = ?1 ORDER BY since");
}

// Retention's own deletions were noted too.
ChangedTimes ReleasedUpkeep::changes() {
  ChangedTimes changes(Duration::zero());
  if (!was_tracked_ || deriver_.store().empty()) return changes;
  table_.format().require_table(kChanges);
  sqlite::Statement notes = table_.db().prepare("SELECT * FROM " + table_.identity().companion_sql(kChanges));
  std::vector<Value> note(table_.definition().width() + 1);
  while (notes.step()) {
    deriver_.interrupts().poll();
    for (std::size_t i = 0; i < note.size(); ++i) note[i] = notes.column(static_cast<int>(i));
    const Interval times = deriver_.source().times_of(note.back());
    if (times.empty() || times.from < deriver_.marks().erased(Row(note).first(note.size() - 1))) continue;
    changes.add(deriver_.source().find(note), times);
  }
  return changes;
}

std::vector<Instant> ReleasedUpkeep::uncounted(const SeriesPosition& series, std::span<const Interval> changes) {
  std::vector<Instant> times;
  for (const Interval change : changes) times.push_back(change.from);
  if (!counts_ || series.erased == kBeginning) return times;
  const auto is_counted = [](const TimedReading& reading) { return reading.kind() != TimedReading::Kind::kFiltered; };
  const Resetting row(counts_.with({Value::of_text(deriver_.notes().stored_name(series.key))}));
  Instant since = kForever;
  std::int64_t counted = 0;
  while (row->step()) {
    const Instant until{Duration{row->integer(0)}};
    const Interval slice{std::max(since, deriver_.marks().wholly_erased(series.key)), until};
    const Readings held = slice.empty() ? Readings{} : deriver_.source().readings(series.id, slice);
    const bool has_gained = std::ranges::count_if(held, is_counted) > counted;
    for (const TimedReading& reading : has_gained ? held : Readings{}) times.push_back(reading.time());
    since = until;
    counted = row->integer(1);
  }
  return times;
}

void ReleasedUpkeep::remove() const {
  const Identity& identity = table_.identity();
  remove_released_tracking(table_.connection(), identity);
  if (counts_) {
    table_.db().execute("DELETE FROM " + identity.companion_sql(kCounts));
    table_.connection().drop_later(identity.schema, identity.companion(kCounts));
  }
  table_.format().set("format", Value::of_integer(SeriesTable::kFormat));
}

}  // namespace almanac::derive
