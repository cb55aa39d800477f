#include "derive/upkeep/series_writer.h"

#include <algorithm>
#include <functional>

#include "derive/upkeep/run_warnings.h"

namespace almanac::derive {
namespace {

void widen(Interval& hull, Instant time) { hull = {std::min(hull.from, time), std::max(hull.to, time + kTick)}; }

}  // namespace

SeriesWriter::SeriesWriter(Deriver& deriver, Diagnostics& diagnostics)
    : deriver_(deriver),
      definition_(deriver.definition()),
      store_(deriver.store()),
      diagnostics_(diagnostics),
      exports_(deriver.table()) {
  for (std::size_t i = 0; i < definition_.target.columns.size(); ++i)
    names_.push_back(deriver.table().schema().columns[i].name);
}

// A removed row is empty.
void SeriesWriter::record(Instant time, Row row) {
  ++changed_;
  widen(unpublished_.times, time);
  if (row.empty()) widen(unpublished_.removed, time);
  TimeWriter writer;
  if (!row.empty() && definition_.converts_times()) {
    shown_.assign(row.begin(), row.end());
    shown_[definition_.width()] = writer.write(time, Precision::kTick, definition_.times.encoding);
    row = shown_;
  }
  exports_.note(time, row);
  if (!row.empty() && diagnostics_.traces(false)) diagnostics_.trace(false, {names_, row});
}

// What work() would change.
template <class Work>
Digests SeriesWriter::survey(const Work& work) {
  kept_.clear();
  surveys_ = true;
  work();
  surveys_ = false;
  return std::exchange(kept_, {});
}

template <class Work>
void SeriesWriter::write(const SeriesPosition& series, const Work& work) {
  kept_ = deriver_.notes().digests(Note::kKept, series.key);
  const std::size_t kept_before = kept_.size();
  work();
  if (kept_.size() != kept_before) deriver_.notes().set_digests(Note::kKept, series.key, kept_);
}

// Is the row at `time` to stay as it is, although the readings give one with this digest?
bool SeriesWriter::leaves(Instant time, std::uint64_t digest) {
  if (surveys_) kept_[time] = digest;
  const auto kept = kept_.find(time);
  if (kept == kept_.end()) return false;
  if (kept->second == digest) return true;
  kept_.erase(kept);
  return false;
}

// A row that is not under a window's time was carried in, and stays.
void SeriesWriter::remove_row(const SeriesPosition& series, const SeriesStore::StoredRows& stored,
                              std::size_t position) {
  const auto [time, row] = stored.times[position];
  deriver_.interrupts().poll();
  if (series.windows.at(series.windows.last_labelled(time)).label != time || leaves(time, 0)) return;
  store_.remove(series.key, stored, row);
  record(time, {});
}

// Publishes what work() changes. Readers of the rows know the series by the key that they hold, while there are any.
template <class Work>
void SeriesWriter::publishing(const SeriesPosition& series, const Work& work) {
  const Row key = store_.held_key(series.key);
  unpublished_ = {.key = std::vector<OwnedValue>(key.begin(), key.end())};
  work();
  if (!unpublished_.times.empty()) published_.push_back(unpublished_);
}

void SeriesWriter::remove(const SeriesPosition& series, WindowRange range) {
  range = series.windows.trimmed(range);
  if (range.empty()) return;
  const SeriesStore::StoredRows stored = store_.load(series.key, series.windows.labels_of(range));
  publishing(series, [&] {
    for (std::size_t i = 0; i < stored.times.size(); ++i) remove_row(series, stored, i);
  });
}

// Makes the stored rows of `range` what they should be. Returns the last window that could be decided.
std::int64_t SeriesWriter::rewrite(const SeriesPosition& series, WindowDependencies& on, WindowRange range,
                                   Undecided undecided) {
  const WindowRange existing = series.windows.trimmed(range);
  if (existing.empty()) return range.last;
  const SeriesStore::StoredRows stored = store_.load(series.key, series.windows.labels_of(existing));
  std::size_t next = 0;
  const auto remove_before = [&](Instant time) {
    for (; next < stored.times.size() && stored.times[next].first < time; ++next) remove_row(series, stored, next);
  };
  const EmitRow put = [&](std::int64_t, Instant time, Row values) {
    remove_before(time);
    const bool is_stored = next < stored.times.size() && stored.times[next].first == time;
    const std::uint32_t row = is_stored ? stored.times[next++].second : 0;
    if (is_stored && !store_.differs(series.key, stored, row, values)) {
      kept_.erase(time);
    } else if ((!surveys_ && kept_.empty()) || !leaves(time, digest_of(values))) {
      added_ += is_stored ? 0 : 1;
      record(time,
             is_stored ? store_.update(series.key, stored, row, values) : store_.insert(series.key, time, values));
    }
  };
  std::int64_t done = range.last;
  publishing(series, [&] {
    done = deriver_.derive(on, range, undecided, put);
    remove_before(kForever);
  });
  return done;
}

void SeriesWriter::recompute_rows(const SeriesPosition& series, WindowRange range) {
  if (!series.newest || range.empty() || range.first > *series.newest) return;
  DerivationPlan plan = deriver_.plan_stored(series);
  range = series.windows.trimmed(range.shared_with(plan.range));
  if (range.empty()) return;
  const Interval times = series.windows.labels_of(range);
  kept_.erase(kept_.lower_bound(times.from), kept_.lower_bound(times.to));
  rewrite(series, plan.dependencies, range, Undecided::kGuess);
}

void SeriesWriter::recompute(const SeriesPosition& series, WindowRange range) {
  write(series, [&] { recompute_rows(series, range); });
}

bool SeriesWriter::differs(const SeriesPosition& series, WindowRange range) {
  return !survey([&] { recompute_rows(series, range); }).empty();
}

// Rows go where the readings no longer reach, except under max_wait, where a row never depended on that.
void SeriesWriter::mend_rows(const SeriesPosition& series, std::vector<Interval> changes, std::int64_t least) {
  for (Interval& change : changes) change.from = std::max(change.from, series.erased);
  std::erase_if(changes, std::mem_fn(&Interval::empty));
  if (!series.newest || changes.empty() || deriver_.is_beyond_stored(series, changes.front().from)) return;
  // Starting on a stretch costs as much as computing some dozens of windows whose readings are at hand.
  constexpr std::size_t kFewStretches = 8;
  constexpr int kWindowsPerStart = 32;
  if (changes.size() > kFewStretches) coalesce(changes, definition_.frequency.step() * kWindowsPerStart);
  WindowSequence& windows = series.windows;
  const SeriesExtent extent = deriver_.extent(series, Exactness::kBoth);
  DerivationPlan stored = deriver_.plan_stored(series);
  stored.range.first = std::max(stored.range.first, least);
  const Instant earliest = changes.front().from;
  const bool moves_start = series.erased == kBeginning && earliest <= extent.first;
  if (moves_start) {
    changes.push_back({earliest, std::max(extent.first + kTick, windows.at(deriver_.oldest(series) - 1).span.to)});
    if (least == INT64_MIN) warn_of_first_gap(deriver_, series, extent, diagnostics_);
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

void SeriesWriter::mend(const SeriesPosition& series, std::vector<Interval> changes, std::int64_t least) {
  write(series, [&] { mend_rows(series, std::move(changes), least); });
}

std::vector<Instant> SeriesWriter::keep(const SeriesPosition& series, std::vector<Interval> changes,
                                        std::int64_t least) {
  const Digests kept = survey([&] { mend_rows(series, std::move(changes), least); });
  deriver_.notes().set_digests(Note::kKept, series.key, kept);
  std::vector<Instant> times;
  for (const auto& [time, digest] : kept) times.push_back(time);
  return times;
}

// Returns the last window of the plan that could be decided.
std::int64_t SeriesWriter::rewrite_touched(const SeriesPosition& series, DerivationPlan& plan,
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

// Readers that track find these rows in their logs, and the others only ever add.
void SeriesWriter::append(SeriesPosition& series) {
  SeriesExtent extent;
  std::optional<DerivationPlan> plan = deriver_.plan_run(series, extent);
  if (!plan || plan->range.empty()) return;
  if (!series.newest || series.windows.at(*series.newest).start < extent.first + std::chrono::days{1}) {
    warn_of_first_gap(deriver_, series, extent, diagnostics_);
  }
  const std::int64_t before = added_;
  deriver_.derive(plan->dependencies, plan->range, extent.undecided(),
                  [&](std::int64_t number, Instant time, Row values) {
                    ++added_;
                    series.newest = number;
                    record(time, store_.append(series.key, time, values));
                  });
  if (added_ == before) return;
  store_.flush(series.key);
  deriver_.note_zone(series);
}

}  // namespace almanac::derive
