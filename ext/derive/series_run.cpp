#include "derive/series_run.h"

#include <algorithm>

#include "derive/retention.h"
#include "derive/run_warnings.h"
#include "derive/tracking.h"
#include "engine/execution/json.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// For each dimension of `to`, and then its time, the position of that column in the rows of `from`. Empty unless
// all are there, and the two times are the same column.
std::vector<std::size_t> matching_key(const SeriesTable& from, const SeriesTable& to) {
  const std::span<const Column> given = std::span(from.schema().columns).first(from.definition().width() + 1);
  std::vector<std::size_t> positions;
  for (const Column& column : std::span(to.schema().columns).first(to.definition().width() + 1)) {
    const auto found =
        std::ranges::find_if(given, [&](const Column& other) { return same_name(other.name, column.name); });
    if (found == given.end()) return {};
    positions.push_back(static_cast<std::size_t>(found - given.begin()));
  }
  return positions.back() + 1 == given.size() ? positions : std::vector<std::size_t>{};
}

}  // namespace

SeriesRun::SeriesRun(const SeriesTable& table, SeriesGraph& graph, bool all_rows)
    : table_(table),
      definition_(table.definition()),
      graph_(graph),
      context_(table),
      deriver_(table, graph, context_, true, all_rows),
      exports_(table) {
  for (std::size_t i = 0; i < definition_.target.columns.size(); ++i) names_.push_back(table.schema().columns[i].name);
}

void SeriesRun::record(Instant time, Row row) {
  ++changed_;
  unpublished_ = {std::min(unpublished_.from, time), std::max(unpublished_.to, time + kTick)};
  TimeWriter writer;
  if (!row.empty() && definition_.converts_times()) {
    shown_.assign(row.begin(), row.end());
    shown_[definition_.width()] = writer.write(time, Precision::kTick, definition_.times.encoding);
    row = shown_;
  }
  exports_.note(time, row);
  if (!row.empty() && context_.diagnostics().traces(false)) context_.diagnostics().trace(false, {names_, row});
}

// What readers of the stored rows know the series by.
std::vector<OwnedValue> SeriesRun::held_key(const SeriesPosition& series) {
  const Row key = deriver_.store().held_key(series.key);
  return {key.begin(), key.end()};
}

void SeriesRun::publish(std::vector<OwnedValue> key, bool appended) {
  if (unpublished_.empty()) return;
  published_.push_back({std::move(key), unpublished_, appended});
  unpublished_ = {kForever, kBeginning};
}

// Notes how many readings the windows of `range` have just taken in. Earlier windows that were stored with no count,
// such as rows that were carried in, are taken to have seen the readings that are there now.
void SeriesRun::count_readings(const SeriesPosition& series, WindowRange range) {
  if (!counts_readings_) counts_readings_ = ReadingCounts::exist(table_) || graph_.deletes_readings_of(table_);
  if (!*counts_readings_) return;
  const std::string name = deriver_.stored_name(series.key);
  const Instant counted = deriver_.counts().counted_until(name).value_or(kBeginning);
  const Instant gone = deriver_.marks().wholly_erased(series.key);
  const Interval span{std::max(gone, std::min(counted, series.windows.at(range.first - 1).span.to)),
                      series.windows.at(range.last).span.to};
  if (!span.empty()) deriver_.counts().record(name, span, deriver_.source().readings(series.id, span), series.windows);
}

// A row that is not under a window's time was carried in, and stays.
void SeriesRun::remove_row(const SeriesPosition& series, const SeriesStore::StoredRows& stored, std::size_t position) {
  const auto [time, row] = stored.times[position];
  context_.interrupts().poll();
  if (series.windows.at(series.windows.last_labelled(time)).label != time) return;
  deriver_.store().remove(series.key, stored, row);
  record(time, {});
}

void SeriesRun::remove(const SeriesPosition& series, WindowRange range) {
  range = series.windows.trimmed(range);
  if (range.empty()) return;
  const SeriesStore::StoredRows stored = deriver_.store().load(series.key, series.windows.labels_of(range));
  std::vector<OwnedValue> key = held_key(series);  // while there is a row to show it
  for (std::size_t i = 0; i < stored.times.size(); ++i) remove_row(series, stored, i);
  publish(std::move(key), false);
}

// Makes the stored rows of `range` what they should be. Returns the last window that could be decided.
std::int64_t SeriesRun::rewrite(const SeriesPosition& series, WindowDependencies& on, WindowRange range,
                                Undecided undecided) {
  const WindowRange existing = series.windows.trimmed(range);
  if (existing.empty()) return range.last;
  SeriesStore& store = deriver_.store();
  const SeriesStore::StoredRows stored = store.load(series.key, series.windows.labels_of(existing));
  std::vector<OwnedValue> key = held_key(series);
  std::size_t next = 0;
  const auto remove_before = [&](Instant time) {
    for (; next < stored.times.size() && stored.times[next].first < time; ++next) remove_row(series, stored, next);
  };
  const std::int64_t done = deriver_.derive(on, range, undecided, [&](std::int64_t, Instant time, Row values) {
    remove_before(time);
    const bool is_stored = next < stored.times.size() && stored.times[next].first == time;
    const Row row = is_stored ? store.update(series.key, stored, stored.times[next++].second, values)
                              : store.insert(series.key, time, values);
    added_ += is_stored ? 0 : 1;
    if (!row.empty()) record(time, row);
  });
  remove_before(kForever);
  publish(std::move(key), false);
  if (done >= range.first) count_readings(series, {range.first, done});
  return done;
}

void SeriesRun::recompute(const SeriesPosition& series, WindowRange range) {
  if (!series.newest || range.first > *series.newest) return;
  DerivationPlan plan = deriver_.plan_stored(series);
  rewrite(series, plan.dependencies, range.shared_with(plan.range), Undecided::kGuess);
}

// Leaves the stored rows as a first run would make them, up to the newest. So rows go where the readings no longer
// reach, except under max_wait, where a row never depended on that.
void SeriesRun::mend(const SeriesPosition& series, std::vector<Interval> changes) {
  if (!series.newest || changes.empty() || deriver_.is_beyond_stored(series, changes.front().from)) return;
  WindowSequence& windows = series.windows;
  const SeriesExtent extent = deriver_.extent(series, Exactness::kBoth);
  DerivationPlan stored = deriver_.plan_stored(series);
  const Instant earliest = changes.front().from;
  const bool moves_start = series.erased == kBeginning && earliest <= extent.first;
  if (moves_start) {
    changes.push_back({earliest, std::max(extent.first, windows.at(deriver_.oldest(series)).end) + kTick});
    warn_of_first_gap(deriver_, series, extent, context_.diagnostics());
  }
  if (definition_.rules.max_wait) {
    rewrite_touched(series, stored, changes, Undecided::kGuess);
    return;
  }
  const auto remove_stored = [&](WindowRange range) { remove(series, range.shared_with(stored.range)); };
  if (!extent.horizon) return remove_stored({windows.first_reaching(earliest), *series.newest});
  const WindowRange valid{windows.first_reaching(series.erased == kBeginning ? extent.first : series.erased),
                          windows.last_complete(*extent.horizon)};
  if (moves_start) remove_stored({windows.first_reaching(earliest), valid.first - 1});
  DerivationPlan plan{deriver_.dependencies(series, {series.erased, *extent.horizon + kTick}, valid),
                      valid.shared_with(stored.range)};
  remove_stored({rewrite_touched(series, plan, changes, Undecided::kStop) + 1, *series.newest});
}

// Returns the last window of the plan that could be decided.
std::int64_t SeriesRun::rewrite_touched(const SeriesPosition& series, DerivationPlan& plan,
                                        std::span<const Interval> changes, Undecided undecided) {
  WindowRange left = plan.range;
  if (left.empty()) return left.last;
  std::vector<WindowRange> touched;
  for (const Interval change : changes) touched.push_back(plan.dependencies.touched_by(change));
  std::ranges::sort(touched, {}, &WindowRange::first);
  for (const WindowRange wanted : touched) {
    const WindowRange range = wanted.shared_with(left);
    if (range.empty()) continue;
    if (const std::int64_t done = rewrite(series, plan.dependencies, range, undecided); done < range.last) return done;
    left.first = range.last + 1;
  }
  return left.last;
}

void SeriesRun::take_in_gains(const SeriesPosition& series, Instant mark) {
  if (!series.newest) return;
  std::vector<Interval> gains = deriver_.gains_before(series, mark);
  if (gains.empty()) return;
  coalesce(gains, definition_.frequency.step() / 2);
  // A reading between two windows is counted with the later one.
  for (Interval& gain : gains) {
    gain.to = std::max(gain.to, series.windows.at(series.windows.first_reaching(gain.to - kTick)).span.from + kTick);
  }
  DerivationPlan plan = deriver_.plan_stored(series);
  // A reading before the series' first row brings the windows between them too.
  const Instant start = series.windows.at(deriver_.oldest(series)).span.from;
  if (gains.front().from < start) gains.push_back({gains.front().from, start});
  rewrite_touched(series, plan, gains, Undecided::kGuess);
}

void SeriesRun::mend_tracked() {
  const Tracking tracking(table_);
  tracking.check();
  ChangedTimes changes = deriver_.tracked_changes();
  if (tracking.other_tables_changed()) add_all_stored(changes);
  mend_all(changes);
  change_log(table_).clear();
}

// As if every reading behind the stored rows had changed.
void SeriesRun::add_all_stored(ChangedTimes& changes) {
  changes.resize(include_stored_series());
  for (std::uint32_t id = 0; id < changes.size(); ++id) {
    const SeriesPosition series = deriver_.position(id);
    if (!series.newest) continue;
    const Instant first = deriver_.extent(series, Exactness::kBoth).first;
    const Instant start = series.windows.at(deriver_.oldest(series)).start;
    changes[id].push_back(
        {first == kBeginning ? start : std::min(first, start), series.windows.at(*series.newest).span.to});
    coalesce(changes[id], Duration::zero());
    deriver_.source().release(id);
  }
}

void SeriesRun::restart_tracking() {
  ChangedTimes changes;
  add_all_stored(changes);
  mend_all(changes);
  Tracking(table_).restart();
}

void SeriesRun::mend_all(const ChangedTimes& changes) {
  for (std::uint32_t series = 0; series < changes.size(); ++series) {
    if (changes[series].empty()) continue;
    mend(deriver_.position(series), changes[series]);
  }
}

// Those of the first `count` series. Throws if two share their rows, and so would overwrite each other.
Groups SeriesRun::held_keys(std::uint32_t count) {
  Groups held = deriver_.store().key_set();
  for (std::uint32_t series = 0; series < count; ++series) {
    context_.interrupts().poll();
    const std::vector<Value> key = deriver_.source().key(series);
    if (held.insert(deriver_.store().held_key(key)).is_new) continue;
    throw Error(definition_.target.input->name() + " cannot tell the series " +
                JsonWriter(table_.db()).object(std::span(names_).first(key.size()), key) +
                " from another; spell each series one way, or give those columns the input's types and collations");
  }
  return held;
}

// A series whose readings are all gone still has its rows. Returns the number of series.
std::uint32_t SeriesRun::include_stored_series() {
  ReadingSource& source = deriver_.source();
  Groups held = held_keys(source.size());
  deriver_.store().each_key([&](Row key) {
    if (held.insert(key).is_new) source.find(key);
  });
  return source.size();
}

void SeriesRun::update(Interval times) {
  const std::uint32_t count = include_stored_series();
  for (std::uint32_t id = 0; id < count; ++id) {
    const SeriesPosition series = deriver_.position(id);
    recompute(series, {times.from == kBeginning ? INT64_MIN : series.windows.last_labelled(times.from - kTick) + 1,
                       times.to == kForever ? INT64_MAX : series.windows.last_labelled(times.to - kTick)});
    deriver_.source().release(id);
  }
}

void SeriesRun::follow(const SeriesTable& upstream, SeriesGraph::SeriesLink link,
                       std::span<const ChangedRows> changed) {
  const std::vector<std::size_t> positions = matching_key(upstream, table_);
  if (link != SeriesGraph::SeriesLink::kDirect || positions.empty()) return update({});
  ChangedTimes changes;
  std::vector<Value> key(definition_.width());
  for (const ChangedRows& rows : changed) {
    for (std::size_t i = 0; i < key.size(); ++i) key[i] = rows.key[positions[i]].get();
    const std::uint32_t series = deriver_.source().find(key);
    if (series >= changes.size()) changes.resize(series + 1);
    const Interval times = rows.times.shared_with({.from = deriver_.marks().erased(key)});
    if (!times.empty()) changes[series].push_back(times);
  }
  for (std::vector<Interval>& intervals : changes) coalesce(intervals, definition_.frequency.step());
  mend_all(changes);
}

void SeriesRun::append(const SeriesPosition& series) {
  SeriesExtent extent;
  std::optional<DerivationPlan> plan = deriver_.plan_run(series, extent);
  if (!plan || plan->range.empty()) return;
  if (!series.newest || series.windows.at(*series.newest).start < extent.first + std::chrono::days{1}) {
    warn_of_first_gap(deriver_, series, extent, context_.diagnostics());
  }
  const std::int64_t before = added_;
  std::int64_t last = 0;
  deriver_.derive(plan->dependencies, plan->range, extent.undecided(),
                  [&](std::int64_t number, Instant time, Row values) {
                    ++added_;
                    last = number;
                    record(time, deriver_.store().append(series.key, time, values));
                  });
  if (added_ == before) return;
  deriver_.store().flush(series.key);
  publish(held_key(series), true);
  deriver_.note_zone(series);
  count_readings(series, {plan->range.first, last});
}

void SeriesRun::advance() {
  ReadingSource& source = deriver_.source();
  const std::uint32_t count = source.size();
  if (count == 0) warn_of_empty_input(definition_, context_.diagnostics());
  if (definition_.track_changes) mend_tracked();
  const std::optional<Instant> recount = Retention::take_request(table_);
  for (std::uint32_t id = 0; id < count; ++id) {
    const SeriesPosition series = deriver_.position(id);
    warn_about_sources(deriver_, series, context_.diagnostics());
    if (series.newest && definition_.deletes_input()) count_readings(series, {*series.newest + 1, *series.newest});
    if (recount) take_in_gains(series, *recount);
    if (definition_.lookback && series.newest) recompute(series, {deriver_.first_looked_back(series), *series.newest});
    append(recount || definition_.lookback ? deriver_.position(id) : series);
    source.release(id);
  }
  if (changed_ > 0) held_keys(count);
}

void SeriesRun::delete_old_readings() {
  if (!definition_.reads_table()) return;
  deriver_.marks().follow_input();
  if (!definition_.deletes_input()) return;
  Retention retention(deriver_, graph_, context_);
  for (std::uint32_t id = 0; id < deriver_.source().size(); ++id) {
    if (const std::optional<Instant> mark = retention.new_mark(id)) take_in_gains(deriver_.position(id), *mark);
    deriver_.source().release(id);
  }
  retention.erase();
}

void SeriesRun::finish() {
  if (deriver_.source().found_mixed_times()) table_.format().set("mixed_times", Value::of_integer(1));
  exports_.send(context_.interrupts());
}

}  // namespace almanac::derive
