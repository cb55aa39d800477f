#include "derive/upkeep/tracking.h"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/catalog/input_view.h"
#include "engine/stored/main_table.h"
#include "engine/tracking/backlog.h"
#include "sqlite/optional_api.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// The table whose rows give a view's readings one by one, if the columns that place a reading are its own.
std::optional<FollowedTable> table_behind_view(sqlite::Database db, const Input& view,
                                               std::span<const std::size_t> columns, const Dependencies& dependencies) {
  std::vector<std::string> selected;
  for (const std::size_t column : columns) selected.push_back(view.relation().columns[column]);
  const sqlite::Statement query(db.handle(), "SELECT " + join(selected) + " FROM " + view.relation().from,
                                view.relation().from_schema);
  std::optional<FollowedTable> found;
  for (int i = 0; i < query.columns(); ++i) {
    const std::optional<sqlite::TableColumn> shown = sqlite::origin_of(query, i);
    if (!shown) return std::nullopt;
    const Origin table{shown->schema, shown->table, "table"};
    if (!found) found = FollowedTable{table};
    if (!same_table(found->table, table)) return std::nullopt;
    found->columns.push_back(shown->column);
  }
  return found && MainTable::in(db, view, found->table, dependencies) ? found : std::nullopt;
}

}  // namespace

Tracking::Tracking(Deriver& deriver)
    : deriver_(deriver), table_(deriver.table()), subscription_(table_.connection(), table_.identity()) {}

const PendingChanges& Tracking::pending() {
  return pending_ ? *pending_ : pending_.emplace(subscription_.changes(/*may_lack_updates=*/true));
}

bool Tracking::knows_events() {
  return table_.definition().track_changes && pending().unknown.empty() && !pending().followed.empty();
}

// Pooled sources may be a small part of their table.
bool Tracking::exceeds_scan(std::int64_t rows_worth) {
  constexpr std::int64_t kFewRows = 50'000;
  if (rows_worth <= kFewRows) return false;
  return rows_worth > table_rows_ ||
         (table_.definition().columns.series && !deriver_.source().has_rows(rows_worth / 8));
}

void Tracking::each_change(const std::function<void(RowEvent, const ReadingPlace&)>& visit) {
  subscription_.each_change(pending().followed.front(), [&](RowEvent event, Row row) {
    deriver_.interrupts().poll();
    if (const std::optional<ReadingPlace> place = deriver_.source().place_of(row)) visit(event, *place);
  });
}

std::optional<ChangedTimes> Tracking::changed_times(bool at_any_cost) {
  // In rows of a scan. Each note means a seek in the table, and then some days of readings through the index.
  constexpr std::int64_t kNoteWorth = 2000;
  constexpr std::int64_t kAppendedRowWorth = 8;
  const Backlog backlog = backlog_of(table_.db(), table_.identity());
  table_rows_ = backlog.table_rows;
  passed_over_ = !at_any_cost && exceeds_scan(backlog.notes * kNoteWorth);
  if (passed_over_ || !pending().unknown.empty()) return std::nullopt;
  ChangedTimes changes(table_.definition().frequency.step());
  if (pending().followed.empty() || pending().followed.front().empty()) return changes;
  const RowChanges& rows = pending().followed.front();
  passed_over_ =
      rows.renumbered || rows.lacks_updates || (!at_any_cost && exceeds_scan(rows.appended * kAppendedRowWorth));
  if (passed_over_) return std::nullopt;
  each_change([&](RowEvent /*event*/, const ReadingPlace& place) { changes.add(place.series, place.times); });
  return changes;
}

std::span<const ReadingEvent> Tracking::events(std::uint32_t series) {
  if (!events_) {
    std::vector<std::vector<ReadingEvent>> all;
    // After a VACUUM every row is given as present, new or not.
    const bool tells_arrivals = !pending().followed.front().renumbered;
    each_change([&](RowEvent event, const ReadingPlace& place) {
      if (event == RowEvent::kPresent && !tells_arrivals) return;
      if (place.series >= all.size()) all.resize(place.series + 1);
      all[place.series].push_back({place.times.to - kTick, all[place.series].size(), place.source, event});
    });
    for (std::vector<ReadingEvent>& events : all) std::ranges::sort(events, {}, &ReadingEvent::time);
    events_ = std::move(all);
  }
  return series < events_->size() ? std::span((*events_)[series]) : std::span<const ReadingEvent>{};
}

std::vector<Instant> Tracking::written_times(std::uint32_t series) {
  std::vector<Instant> times;
  if (pending().followed.front().lacks_updates) {
    for (const TimedReading& reading : deriver_.source().readings(series, {})) times.push_back(reading.time());
    return times;
  }
  for (const ReadingEvent& event : events(series)) {
    if (event.event == RowEvent::kPresent) times.push_back(event.time);
  }
  return times;
}

void Tracking::acknowledge(bool anew) {
  if (!table_.definition().track_changes) return;
  if (anew || passed_over_ || !pending().unknown.empty()) {
    subscribe();
  } else if (!std::ranges::all_of(pending().followed, &RowChanges::empty)) {
    subscription_.advance();
  }
  pending_.reset();
  events_.reset();
  passed_over_ = false;
}

void Tracking::subscribe() {
  const SeriesDefinition& definition = table_.definition();
  const Identity& identity = table_.identity();
  const Input& input = deriver_.source().input();
  const std::vector<std::size_t> columns = deriver_.source().placing_columns();
  const SeriesPointer upstream = upstream_of(table_);
  const bool is_direct = upstream || definition.reads_table();

  std::vector<std::string> views;
  for (const std::string& suffix : definition.expressions.views()) views.push_back(identity.companion(suffix));
  if (!is_direct) views.push_back(input_view_name(identity.name, 0));
  Dependencies read = dependencies_of(table_.connection(), identity.schema, views, definition.sql_options);

  // The definition's own rows do not count, or each run would call for another.
  std::vector<Origin> own{{identity.schema, identity.companion(StoredFormat::kSuffix)}};
  const std::optional<Origin> output = table_.stored_in();
  if (output && !is_among(tables_behind(table_), *output)) own.push_back(*output);
  std::erase_if(read.tables, [&](const Dependency& table) { return is_among(own, table.origin); });

  std::optional<FollowedTable> followed;
  if (is_direct) {
    const Origin table = (upstream ? upstream->stored_in() : definition.input->origin()).value();
    if (upstream) read.definitions.push_back({definition.input->origin().value()});
    if (std::ranges::none_of(read.tables, [&](const Dependency& other) { return same_table(other.origin, table); })) {
      read.tables.push_back({table});
      followed = FollowedTable{table};
      for (const std::size_t column : columns) followed->columns.push_back(input.source_name(column));
      // The run cannot have changed the input since its scan.
      const bool is_whole = !upstream && input.relation().kind != Relation::Kind::kOther;
      if (is_whole && definition.target.is_own && !deriver_.store().has_triggers())
        followed->rows = deriver_.source().scanned_rows();
    }
  }
  if (!Subscription::obstacle_to_tracking(table_.db(), identity.schema, read).empty()) return subscription_.stop();
  if (!is_direct) followed = table_behind_view(table_.db(), input, columns, read);
  subscription_.start(read, followed ? std::span(&*followed, 1) : std::span<FollowedTable>{});
}

}  // namespace almanac::derive
