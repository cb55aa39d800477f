#include "derive/upkeep/series_run.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "derive/upkeep/released_upkeep.h"
#include "derive/upkeep/run_warnings.h"
#include "engine/runtime/json.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// Flags in <name>_meta.
constexpr const char* kUnchecked = "unchecked";  // the rows have yet to be compared with the readings
constexpr const char* kUncounted = "uncounted";  // kept rows may lack a change to their readings

bool has_flag(const SeriesTable& table, const char* flag) { return table.format().integer(flag, 0) != 0; }

void set_flag(const SeriesTable& table, const char* flag, bool on) {
  if (has_flag(table, flag) != on) table.format().set(flag, Value::of_integer(on ? 1 : 0));
}

std::shared_ptr<const Findings> warnings_of(const SeriesTable& table) {
  const auto& latest = table.connection().journal().latest;
  const auto found = latest.find(table.identity().name);
  return found == latest.end() ? nullptr : found->second;
}

// The times of the stored windows, from `from` on.
Interval stored_from(const SeriesPosition& series, Instant from) {
  return {from, series.windows.at(series.newest.value()).span.to};
}

// Adds the `times` of upstream's changed rows to the series that read them. False if there is no telling which do.
bool place_changes(const UpstreamChanges& upstream, Interval ChangedRows::*times, Deriver& deriver,
                   ChangedTimes& into) {
  const std::optional<std::vector<std::size_t>> positions = dimensions_in(*upstream.from, deriver.table());
  if (upstream.link != SeriesGraph::SeriesLink::kDirect || !positions ||
      !same_name(upstream.from->definition().time_name(), deriver.definition().time_name())) {
    return false;
  }
  std::vector<Value> key;
  for (const ChangedRows& rows : upstream.rows) {
    key.clear();
    for (const std::size_t position : *positions) key.push_back(rows.key[position].get());
    if (!(rows.*times).empty()) into.add(deriver.source().find(key), rows.*times);
  }
  return true;
}

}  // namespace

void SeriesRun::expect_other_rows(const SeriesTable& table, bool has_rows) {
  SeriesStore store(table);
  SeriesNotes notes(table, store);
  for (const Note note : {Note::kFirst, Note::kFrozen}) notes.clear(note);
  for (const Note note : {Note::kKept, Note::kDigests, Note::kLate}) {
    if (!has_rows) notes.clear(note);
  }
  set_flag(table, kUnchecked, true);
}

SeriesRun::SeriesRun(const SeriesTable& table, SeriesGraph& graph, Warnings warnings, bool all_rows)
    : table_(table),
      definition_(table.definition()),
      earlier_warnings_(warnings == Warnings::kAdd ? warnings_of(table) : nullptr),
      context_(table, warnings != Warnings::kIgnored),
      deriver_(table, graph, context_, {.reports = warnings != Warnings::kIgnored, .all_rows = all_rows}),
      writer_(deriver_, context_.diagnostics()),
      tracking_(deriver_),
      frozen_(deriver_),
      starts_(deriver_, writer_, tracking_, context_.diagnostics()),
      was_empty_(deriver_.store().empty()),
      is_uncounted_(has_flag(table, kUncounted)) {
  if (earlier_warnings_) context_.diagnostics().findings() = *earlier_warnings_;
  read_series_ = deriver_.source().size();
  if (table.is_released()) upgrade();
}

// Those of the first `count` series. Throws if two share their rows, and so would overwrite each other.
Groups SeriesRun::held_keys(std::uint32_t count) {
  Groups held = deriver_.store().key_set();
  for (std::uint32_t series = 0; series < count; ++series) {
    context_.interrupts().poll();
    const std::vector<Value> key = deriver_.source().key(series);
    if (held.insert(deriver_.store().held_key(key)).is_new) continue;
    throw Error(definition_.target.input->name() + " cannot tell the series " +
                JsonWriter(table_.db()).object(definition_.input->names(definition_.columns.dimensions), key) +
                " from another; spell each series one way, or give those columns the input's types and collations");
  }
  return held;
}

// Each series that has rows, though all its readings be gone.
void SeriesRun::visit_stored(const Deriver::Visit& visit) {
  Groups held = held_keys(read_series_);
  std::vector<std::uint32_t> ids(read_series_);
  std::iota(ids.begin(), ids.end(), 0);
  deriver_.store().each_key([&](Row key) {
    if (held.insert(key).is_new) ids.push_back(deriver_.source().find(key));
  });
  for (const std::uint32_t id : ids) {
    deriver_.visit(id, [&](SeriesPosition& series) {
      if (series.newest) visit(series);
    });
  }
}

// What a release had noted is followed now. Whether the other rows fit their readings is not known.
void SeriesRun::upgrade() {
  ReleasedUpkeep released(deriver_);
  const ChangedTimes changes = released.changes();
  const bool may_lack_more = released.was_tracked() && definition_.reads_other_tables;
  visit_stored([&](SeriesPosition& series) {
    std::vector<Interval> own = changes.of(series.id);
    frozen_.freeze(series, released.uncounted(series, own));
    if (!own.empty() && own.front().from >= series.erased) {
      starts_.suppose(series, std::max(own.front().from, series.windows.at(deriver_.oldest(series)).span.from));
      starts_.mark_deletions(series);
    }
    may_lack_more ? rebuild(series) : writer_.mend(series, std::move(own));
  });
  released.remove();
  set_flag(table_, kUnchecked, true);
}

// Old rows that were deleted by hand stay away. Under fill=none they cannot be told from windows that had no value.
std::int64_t SeriesRun::first_wanted(const SeriesPosition& series) {
  return definition_.rules.keeps_empty ? deriver_.oldest(series) : INT64_MIN;
}

void SeriesRun::follow(SeriesPosition& series, std::vector<Interval> changes, std::span<const Interval> removed) {
  const Instant earliest = changes.front().from;
  // Behind a mark, the first reading that is left may be later than every row.
  const bool is_old = series.erased != kBeginning || earliest < series.windows.at(series.newest.value()).span.to;
  const std::optional<Instant> start = is_old ? starts_.noted(series) : std::nullopt;
  const bool touches_start = is_old && earliest <= start.value_or(kForever);
  if (touches_start) starts_.mark_deletions(series, removed);
  warn_of_expired_row(deriver_, series, changes, context_.diagnostics());
  writer_.mend(series, std::move(changes));
  if (touches_start && start) starts_.note(series);
  frozen_.find_late(series, earliest);
}

void SeriesRun::compare(SeriesPosition& series, Instant noted_start, std::span<const Interval> removed) {
  starts_.mark_deletions(series, removed);
  const Instant start = starts_.note(series);
  const bool has_moved = start != noted_start && series.erased == kBeginning;
  writer_.mend(series, {stored_from(series, std::min(start, noted_start))},
               has_moved ? INT64_MIN : first_wanted(series));
  frozen_.find_late(series);
}

void SeriesRun::rebuild(SeriesPosition& series) {
  starts_.mark_deletions(series);
  deriver_.notes().set(Note::kKept, series.key, {});
  const Instant oldest = series.windows.at(deriver_.oldest(series)).span.from;
  writer_.mend(series, {stored_from(series, std::min(starts_.note(series), oldest))});
  frozen_.find_late(series);
}

// Tracks a series from now on, with its rows as they are. If `is_counted`, they lack no change to a reading.
void SeriesRun::adopt(SeriesPosition& series, bool is_counted) {
  starts_.mark_deletions(series);
  starts_.note(series);
  frozen_.find_late(series);
  const std::int64_t oldest = deriver_.oldest(series);
  std::vector<Instant> stale = writer_.keep(series, {stored_from(series, series.windows.at(oldest).span.from)}, oldest);
  if (definition_.lookback) {
    const Instant recomputed = series.windows.at(deriver_.first_looked_back(series)).label;
    std::erase_if(stale, [&](Instant time) { return time >= recomputed; });
  }
  if (stale.empty()) return;
  warn_of_stale_rows(deriver_.table(), series.key, stale, context_.diagnostics());
  if (is_counted) return;
  found_stale_rows_ = true;
  if (!std::exchange(is_uncounted_, true)) set_flag(table_, kUncounted, true);
}

void SeriesRun::follow_untracked(std::span<const UpstreamChanges> upstream) {
  ChangedTimes changes(definition_.frequency.step());
  for (const UpstreamChanges& each : upstream) {
    if (!place_changes(each, &ChangedRows::times, deriver_, changes)) {
      return visit_stored([&](SeriesPosition& series) { writer_.recompute(series, {INT64_MIN, INT64_MAX}); });
    }
  }
  for (std::uint32_t id = 0; id < changes.size(); ++id) {
    std::vector<Interval> own = changes.of(id);
    if (own.empty()) continue;
    deriver_.visit(id, [&](SeriesPosition& series) {
      writer_.mend(series, std::move(own));
      if (series.newest && starts_.noted(series)) starts_.note(series);
    });
  }
}

// A scan is at its fastest before anything is written, so whether seeks will do is found out first.
void SeriesRun::load_touched(const ChangedTimes& changes) {
  ReadingSource& source = deriver_.source();
  source.limit_seeks(tracking_.table_rows());
  for (std::uint32_t id = 0; id < changes.size(); ++id) {
    const std::vector<Interval> own = changes.of(id);
    if (own.empty()) continue;
    const SeriesPosition series = deriver_.position(id);
    if (!series.newest) continue;
    const Interval stored = stored_from(series, series.erased);
    const auto span_at = [&](Instant time) { return series.windows.at(series.windows.first_reaching(time)).span; };
    for (const Interval change : own) {
      if (!change.overlaps(stored)) continue;
      source.readings(id, stored.shared_with({span_at(change.from).from, span_at(change.to - kTick).to}));
    }
    if (own.front().from < stored.to) deriver_.extent(series, Exactness::kBoth);
  }
}

void SeriesRun::follow_tracked(std::span<const UpstreamChanges> upstream) {
  ChangedTimes removed(Duration::zero());
  std::vector<Interval> removed_anywhere;
  for (const UpstreamChanges& each : upstream) {
    if (place_changes(each, &ChangedRows::removed, deriver_, removed)) continue;
    for (const ChangedRows& rows : each.rows) {
      if (!rows.removed.empty()) removed_anywhere.push_back(rows.removed);
    }
  }
  coalesce(removed_anywhere, Duration::zero());
  const auto removed_from = [&](const SeriesPosition& series) {
    std::vector<Interval> times = removed.of(series.id);
    times.insert(times.end(), removed_anywhere.begin(), removed_anywhere.end());
    return times;
  };

  const std::optional<ChangedTimes> changes = tracking_.changed_times(is_unchecked_);
  if (changes) load_touched(*changes);
  deriver_.source().limit_seeks(tracking_.table_rows());
  for (std::uint32_t id = 0; changes && id < changes->size(); ++id) {
    std::vector<Interval> own = changes->of(id);
    if (own.empty()) continue;
    deriver_.visit(id, [&](SeriesPosition& series) {
      if (series.newest) follow(series, std::move(own), removed_from(series));
    });
  }
  deriver_.source().limit_seeks(std::nullopt);
  if (changes && !is_unchecked_) return;
  deriver_.source().expect_all();
  visit_stored([&](SeriesPosition& series) {
    const std::optional<Instant> start = is_unchecked_ ? std::nullopt : starts_.noted(series);
    start ? compare(series, *start, removed_from(series)) : adopt(series, changes.has_value());
  });
}

void SeriesRun::catch_up(std::span<const UpstreamChanges> upstream) {
  if (!definition_.track_changes) return follow_untracked(upstream);
  is_unchecked_ = has_flag(table_, kUnchecked);
  if (!was_empty_) follow_tracked(upstream);
  is_current_ = true;
}

void SeriesRun::update(Interval times) {
  is_current_ = times == Interval{} && definition_.track_changes;
  if (is_current_) {
    visit_stored([&](SeriesPosition& series) { rebuild(series); });
    is_unchecked_ = true;
    is_uncounted_ = false;
    return set_flag(table_, kUncounted, false);
  }
  visit_stored([&](SeriesPosition& series) {
    WindowSequence& windows = series.windows;
    starts_.mark_deletions(series);
    writer_.recompute(series, {times.from == kBeginning ? INT64_MIN : windows.last_labelled(times.from - kTick) + 1,
                               times.to == kForever ? INT64_MAX : windows.last_labelled(times.to - kTick)});
  });
}

void SeriesRun::advance() {
  Diagnostics& diagnostics = context_.diagnostics();
  if (read_series_ == 0) warn_of_empty_input(definition_, diagnostics);
  for (std::uint32_t id = 0; id < read_series_; ++id) {
    deriver_.visit(id, [&](SeriesPosition& series) {
      warn_about_sources(deriver_, series, diagnostics);
      if (definition_.lookback && series.newest) {
        writer_.recompute(series, {deriver_.first_looked_back(series), *series.newest});
        series.newest = deriver_.position(id).newest;
      }
      const bool is_new = !series.newest;
      writer_.append(series);
      if (is_new && series.newest) starts_.note(series);
      if (is_new) frozen_.find_late(series);
      frozen_.warn(series, diagnostics);
    });
  }
  if (writer_.changed() > 0) held_keys(read_series_);
}

void SeriesRun::acknowledge() {
  if (!std::exchange(is_current_, false)) return;
  tracking_.acknowledge(is_unchecked_);
  if (is_unchecked_) set_flag(table_, kUnchecked, false);
}

std::vector<Instant> SeriesRun::count_before(SeriesPosition& series, Instant limit) {
  if (was_empty_) return {};
  if (!definition_.track_changes) starts_.mark_deletions(series);
  if (limit > series.erased && (!definition_.track_changes || is_uncounted_)) {
    writer_.recompute(series, deriver_.frozen_by(series, limit));
  }
  std::vector<Instant> uncountable;
  for (const Interval slice : frozen_.find_late(series)) {
    for (const TimedReading& reading : deriver_.source().readings(series.id, slice))
      uncountable.push_back(reading.time());
  }
  return uncountable;
}

void SeriesRun::note_remains(const SeriesPosition& series) {
  starts_.note(series);
  frozen_.freeze(series);
}

void SeriesRun::note_all_remains() {
  visit_stored([&](const SeriesPosition& series) { note_remains(series); });
}

void SeriesRun::finish() {
  if (deriver_.source().found_mixed_times()) table_.format().set("mixed_times", Value::of_integer(1));
  writer_.export_rows();
}

}  // namespace almanac::derive
