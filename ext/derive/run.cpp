#include "derive/run.h"

#include <algorithm>

#include "derive/retention.h"
#include "derive/tracking.h"
#include "engine/execution/json.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// For each dimension of `to`, and then its time, the position of that column in the rows of `from`. Empty unless
// all are there, and the two times are the same column.
std::vector<std::size_t> matching_key(const DerivedSeries& from, const DerivedSeries& to) {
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

Run::Run(const DerivedSeries& table, bool all_rows)
    : table_(table),
      definition_(table.definition()),
      context_(table),
      deriver_(table, context_, true, all_rows),
      exports_(table) {
  for (std::size_t i = 0; i < definition_.target.columns.size(); ++i) names_.push_back(table.schema().columns[i].name);
}

void Run::record(Instant time, Row row) {
  ++changed_;
  unpublished_ = {std::min(unpublished_.from, time), std::max(unpublished_.to, time + kTick)};
  exports_.note(time, row);
  if (!row.empty() && context_.diagnostics().traces(false)) context_.diagnostics().trace(false, {names_, row});
}

// What readers of the stored rows know the series by.
std::vector<OwnedValue> Run::held_key(const Standing& series) {
  const Row key = deriver_.store().held_key(series.key);
  return {key.begin(), key.end()};
}

void Run::publish(std::vector<OwnedValue> key, bool appended) {
  if (unpublished_.empty()) return;
  notices_.push_back({std::move(key), unpublished_, appended});
  unpublished_ = {kForever, kBeginning};
}

Interval Run::labels_of(Range range) {
  return {deriver_.windows().at(range.first).label, deriver_.windows().at(range.last).label + kTick};
}

// A row that is not under a window's time was carried in, and stays.
void Run::remove_row(const Standing& series, const Store::Stretch& stored, std::size_t position) {
  const auto [time, row] = stored.times[position];
  Windows& windows = deriver_.windows();
  context_.interrupts().poll();
  if (windows.at(windows.last_labelled(time)).label != time) return;
  deriver_.store().remove(series.key, stored, row);
  record(time, {});
}

void Run::remove(const Standing& series, Range range) {
  if (range.empty()) return;
  const Store::Stretch stored = deriver_.store().load(series.key, labels_of(range));
  std::vector<OwnedValue> key = held_key(series);  // while there is a row to show it
  for (std::size_t i = 0; i < stored.times.size(); ++i) remove_row(series, stored, i);
  publish(std::move(key), false);
}

// Makes the stored rows of `range` what they should be. Returns the last window that could be decided.
std::int64_t Run::rewrite(const Standing& series, Timeline& timeline, Range range, Undecided undecided) {
  if (range.empty()) return range.last;
  Store& store = deriver_.store();
  const Store::Stretch stored = store.load(series.key, labels_of(range));
  std::vector<OwnedValue> key = held_key(series);
  std::size_t next = 0;
  const auto remove_before = [&](Instant time) {
    for (; next < stored.times.size() && stored.times[next].first < time; ++next) remove_row(series, stored, next);
  };
  const std::int64_t done = deriver_.derive(timeline, range, undecided, [&](std::int64_t, Instant time, Row values) {
    remove_before(time);
    const bool is_stored = next < stored.times.size() && stored.times[next].first == time;
    const Row row = is_stored ? store.update(series.key, stored, stored.times[next++].second, values)
                              : store.insert(series.key, time, values);
    added_ += is_stored ? 0 : 1;
    if (!row.empty()) record(time, row);
  });
  remove_before(kForever);
  publish(std::move(key), false);
  return done;
}

// For recomputing what is stored, whether or not the readings still call for those rows.
Deriver::Plan Run::plan_stored(const Standing& series, const Reach& reach) {
  Windows& windows = deriver_.windows();
  const std::int64_t newest = series.newest.value();
  const Instant horizon = std::max(reach.horizon.value_or(kBeginning), windows.awaited(newest));
  Range limits{deriver_.oldest(series), windows.last_complete(horizon)};
  if (reach.horizon)
    limits.first = std::min(limits.first, windows.first_reaching(std::max(reach.first, series.erased)));
  return {deriver_.timeline(series, {series.erased, horizon + kTick}, limits),
          {std::max(limits.first, deriver_.first_intact(series)), newest}};
}

void Run::recompute(const Standing& series, Range range) {
  if (!series.newest || range.first > *series.newest) return;
  Deriver::Plan plan = plan_stored(series, deriver_.reach(series, Rigour::kBoth));
  rewrite(series, plan.timeline, range.shared_with(plan.range), Undecided::kGuess);
}

// Leaves the stored rows as a first run would make them, up to the newest. So rows go where the readings no longer
// reach, except under max_wait, where a row never depended on that.
void Run::mend(const Standing& series, std::vector<Interval> changes) {
  if (!series.newest || changes.empty()) return;
  Windows& windows = deriver_.windows();
  const Reach reach = deriver_.reach(series, Rigour::kBoth);
  Deriver::Plan stored = plan_stored(series, reach);
  const Instant earliest = changes.front().from;
  const bool moves_start = series.erased == kBeginning && earliest <= reach.first;
  if (moves_start)
    changes.push_back({earliest, std::max(reach.first, windows.at(deriver_.oldest(series)).end) + kTick});
  if (definition_.max_wait) {
    rewrite_touched(series, stored, changes, Undecided::kGuess);
    return;
  }
  const auto remove_stored = [&](Range range) { remove(series, range.shared_with(stored.range)); };
  if (!reach.horizon) return remove_stored({windows.first_reaching(earliest), *series.newest});
  const Range valid{windows.first_reaching(series.erased == kBeginning ? reach.first : series.erased),
                    windows.last_complete(*reach.horizon)};
  if (moves_start) remove_stored({windows.first_reaching(earliest), valid.first - 1});
  Deriver::Plan plan{deriver_.timeline(series, {series.erased, *reach.horizon + kTick}, valid),
                     valid.shared_with(stored.range)};
  remove_stored({rewrite_touched(series, plan, changes, Undecided::kStop) + 1, *series.newest});
}

// Returns the last window of the plan that could be decided.
std::int64_t Run::rewrite_touched(const Standing& series, Deriver::Plan& plan, std::span<const Interval> changes,
                                  Undecided undecided) {
  Range left = plan.range;
  if (left.empty()) return left.last;
  std::vector<Range> touched;
  for (const Interval change : changes) touched.push_back(plan.timeline.touched_by(change));
  std::ranges::sort(touched, {}, &Range::first);
  for (const Range wanted : touched) {
    const Range range = wanted.shared_with(left);
    if (range.empty()) continue;
    if (const std::int64_t done = rewrite(series, plan.timeline, range, undecided); done < range.last) return done;
    left.first = range.last + 1;
  }
  return left.last;
}

void Run::mend_all(const Changes& changes) {
  for (std::uint32_t series = 0; series < changes.size(); ++series) {
    if (changes[series].empty()) continue;
    mend(deriver_.standing(series), changes[series]);
  }
}

// Those of the first `count` series. Throws if two share their rows, and so would overwrite each other.
Groups Run::held_keys(std::uint32_t count) {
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
std::uint32_t Run::include_stored_series() {
  Source& source = deriver_.source();
  Groups held = held_keys(source.size());
  deriver_.store().each_key([&](Row key) {
    if (held.insert(key).is_new) source.find(key);
  });
  return source.size();
}

void Run::update(Interval times) {
  Windows& windows = deriver_.windows();
  const Range range{times.from == kBeginning ? INT64_MIN : windows.last_labelled(times.from - kTick) + 1,
                    times.to == kForever ? INT64_MAX : windows.last_labelled(times.to - kTick)};
  const std::uint32_t count = include_stored_series();
  for (std::uint32_t series = 0; series < count; ++series) {
    recompute(deriver_.standing(series), range);
    deriver_.source().release(series);
  }
}

void Run::follow(const DerivedSeries& upstream, Links::Link link, std::span<const Notice> notices) {
  const std::vector<std::size_t> positions = matching_key(upstream, table_);
  if (link != Links::Link::kDirect || positions.empty()) return update({});
  Changes changes;
  std::vector<Value> key(definition_.width());
  for (const Notice& notice : notices) {
    for (std::size_t i = 0; i < key.size(); ++i) key[i] = notice.key[positions[i]].get();
    const std::uint32_t series = deriver_.source().find(key);
    if (series >= changes.size()) changes.resize(series + 1);
    const Interval times = notice.times.shared_with({.from = deriver_.marks().erased(key)});
    if (!times.empty()) changes[series].push_back(times);
  }
  for (std::vector<Interval>& intervals : changes) coalesce(intervals, deriver_.windows().grid().step());
  mend_all(changes);
}

void Run::warn_missing(Row key, std::size_t source) {
  const std::string& column = (*definition_.input)[definition_.columns.series.value()].name;
  const Value id = definition_.source_ids[source].get();
  context_.diagnostics().warn(WarningKind::kMissingSource, column, id, {std::span(names_).first(key.size()), key}, [&] {
    return "no reading has " + column + " = " + describe(id) +
           "; check source_series_id, or set max_wait to go on without it";
  });
}

void Run::warn_about_sources(const Standing& series) {
  const std::string& column = names_[definition_.width()];
  TimeWriter writer;
  for (std::uint16_t source = 0; source < definition_.sources(); ++source) {
    const Instant mark = deriver_.marks().of_source(series.key, source);
    if (mark == kBeginning && !definition_.columns.series) continue;
    const std::optional<Extent> extent = deriver_.source().extent(series.id, source, Rigour::kGlance);
    if (!extent && definition_.columns.series) warn_missing(series.key, source);
    if (!extent || extent->first >= mark) continue;
    for (const Reading& late : deriver_.source().readings(series.id, {.to = mark})) {
      if (late.source() != source) continue;
      const Value time = Value::of_text(writer.timestamp(late.time()));
      context_.diagnostics().warn(WarningKind::kLateReading, column, time,
                                  {std::span(names_).first(series.key.size()), series.key}, [&] {
                                    return "the reading at " + describe(time) + " came after those before " +
                                           std::string(TimeWriter().timestamp(mark)) +
                                           " were deleted, so it is kept but not used; move or delete it";
                                  });
    }
  }
}

void Run::append(const Standing& series) {
  Reach reach;
  std::optional<Deriver::Plan> plan = deriver_.plan_run(series, reach);
  if (!plan) return;
  deriver_.derive(plan->timeline, plan->range, reach.waits ? Undecided::kStop : Undecided::kGuess,
                  [&](std::int64_t, Instant time, Row values) {
                    ++added_;
                    record(time, deriver_.store().append(series.key, time, values));
                  });
  deriver_.store().flush(series.key);
  publish(held_key(series), true);
}

void Run::advance() {
  Source& source = deriver_.source();
  const std::uint32_t count = source.size();
  for (std::size_t id = 0; count == 0 && id < definition_.source_ids.size(); ++id) warn_missing({}, id);
  if (definition_.track_changes) {
    Tracking(table_).check();
    mend_all(deriver_.tracked_changes());
    Tracking(table_).clear();
  }
  for (std::uint32_t id = 0; id < count; ++id) {
    Standing series = deriver_.standing(id);
    warn_about_sources(series);
    if (definition_.lookback && series.newest) {
      recompute(series, {deriver_.first_looked_back(series), *series.newest});
      series = deriver_.standing(id);
    }
    append(series);
    source.release(id);
  }
  if (changed_ > 0) held_keys(count);
}

void Run::delete_old_readings() {
  const std::optional<Origin>& input = definition_.input->origin();
  if (!input || input->type != "table") return;
  deriver_.marks().follow_input();
  if (definition_.deletes_input()) delete_expired_readings(table_, deriver_, context_);
}

void Run::finish() {
  if (deriver_.source().found_mixed_times()) table_.format().set("mixed_times", Value::of_integer(1));
  exports_.send(context_.interrupts());
}

}  // namespace almanac::derive
