#include "derive/upkeep/series_starts.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "derive/upkeep/run_warnings.h"

namespace almanac::derive {
namespace {

// Precondition: the events are in order of time.
std::int64_t count_at(std::span<const ReadingEvent> events, Instant time, RowEvent kind) {
  const auto first = std::ranges::lower_bound(events, time, {}, &ReadingEvent::time);
  const auto last = std::ranges::upper_bound(events, time, {}, &ReadingEvent::time);
  return std::ranges::count(first, last, kind, &ReadingEvent::event);
}

// Of the `readings` that lie at `time` now, was one there before? One that was deleted and written again was.
bool is_old(std::int64_t readings, std::span<const ReadingEvent> events, Instant time) {
  const std::int64_t gone = count_at(events, time, RowEvent::kDeleted) + count_at(events, time, RowEvent::kOverwritten);
  return readings > 0 && (gone > 0 || readings > count_at(events, time, RowEvent::kPresent));
}

// The times of the deleted readings, but for those that had an older one, which has been moved since.
std::vector<Instant> deleted_in(std::span<const ReadingEvent> events) {
  std::vector<Instant> times;
  std::size_t last_move = 0;
  for (const ReadingEvent& event : events) {
    if (event.event == RowEvent::kDeleted && event.order >= last_move) times.push_back(event.time);
    if (event.event == RowEvent::kOverwritten && count_at(events, event.time, RowEvent::kDeleted) == 0)
      last_move = std::max(last_move, event.order);
  }
  return times;
}

}  // namespace

SeriesStarts::SeriesStarts(Deriver& deriver, SeriesWriter& writer, Tracking& tracking, Diagnostics& diagnostics)
    : deriver_(deriver),
      definition_(deriver.definition()),
      writer_(writer),
      tracking_(tracking),
      diagnostics_(diagnostics) {}

Instant SeriesStarts::expired(const SeriesPosition& series, std::size_t group) const {
  const RetentionMarks& marks = deriver_.marks();
  return definition_.rules.max_wait ? marks.wholly_erased(series.key) : marks.of_source(series.key, group);
}

Instant SeriesStarts::first_from(const SeriesPosition& series, std::size_t group, Instant from) {
  from = std::max(from, expired(series, group));
  Instant first = kForever;
  for (std::uint16_t source = 0; source < definition_.sources(); ++source) {
    if (group_of(source) == group) first = std::min(first, deriver_.source().first_from(series.id, source, from));
  }
  return first;
}

std::vector<Instant> SeriesStarts::noted_firsts(const SeriesPosition& series) {
  std::vector<Instant> firsts = deriver_.notes().times(Note::kFirst, series.key);
  firsts.resize(groups(), kBeginning);
  for (std::size_t group = 0; group < firsts.size(); ++group) {
    if (firsts[group] == kForever || firsts[group] < expired(series, group)) firsts[group] = kBeginning;
  }
  return firsts;
}

std::optional<Instant> SeriesStarts::noted(const SeriesPosition& series) {
  const std::vector<Instant> firsts = deriver_.notes().times(Note::kFirst, series.key);
  return firsts.empty() ? std::nullopt : std::optional(std::ranges::max(firsts));
}

// A reading that comes behind the mark is not the first. One of another source may have been there all along.
Instant SeriesStarts::note_from(const SeriesPosition& series, std::vector<Instant> firsts) {
  for (std::size_t group = 0; group < firsts.size(); ++group) {
    const Instant known = firsts[group] == kBeginning ? series.marked : firsts[group];
    firsts[group] = first_from(series, group, std::min(known, series.marked));
  }
  deriver_.notes().set_times(Note::kFirst, series.key, firsts);
  return std::ranges::max(firsts);
}

void SeriesStarts::suppose(const SeriesPosition& series, Instant time) {
  for (std::size_t group = 0; group < groups(); ++group) {
    if (first_from(series, group, kBeginning) <= time) return;
  }
  deriver_.notes().set_times(Note::kFirst, series.key, std::vector(groups(), time));
}

// Just after the last deleted reading that no old one precedes.
Instant SeriesStarts::logged_mark(const SeriesPosition& series, std::size_t group, Instant first) {
  if (first == kBeginning) first = std::max(series.marked, expired(series, group));
  std::vector<ReadingEvent> events;
  for (const ReadingEvent& event : tracking_.events(series.id)) {
    if (group_of(event.source) == group && event.time >= first) events.push_back(event);
  }
  const std::vector<Instant> deleted = deleted_in(events);
  if (deleted.empty()) return kBeginning;
  Readings left = deriver_.source().readings(series.id, {first, deleted.back() + kTick});
  while (!left.empty()) {
    deriver_.interrupts().poll();
    const Instant time = left.front().time();
    const Readings together = left.first(count_before(left, time + kTick, 0));
    const std::int64_t own = std::ranges::count_if(
        together, [&](const TimedReading& reading) { return group_of(reading.source()) == group; });
    if (is_old(own, events, time)) break;
    left = left.subspan(together.size());
  }
  const auto after = std::ranges::lower_bound(deleted, left.empty() ? kForever : left.front().time());
  return after == deleted.begin() ? kBeginning : *(after - 1) + kTick;
}

// The window that now has the first reading is taken to have lost none if it still gives its row.
Instant SeriesStarts::likely_mark(const SeriesPosition& series, std::size_t group, Instant first) {
  WindowSequence& windows = series.windows;
  const std::int64_t newest = series.newest.value();
  const Instant next = first_from(series, group, first == kBeginning ? series.marked : first);
  const std::int64_t number = next == kForever ? newest + 1 : windows.first_reaching(next);
  if (first == kBeginning) {
    const std::int64_t oldest = deriver_.oldest(series);
    if (windows.at(oldest).span.from < definition_.min_time || !writer_.differs(series, {oldest, number - 1}))
      return kBeginning;
  }
  if (next == kForever) return std::max(windows.awaited(newest), windows.at(newest).span.to) + kTick;
  const Instant start = windows.at(number - 1).span.to;
  return first >= start || writer_.differs(series, {number, number}) ? next : start;
}

void SeriesStarts::mark_deletions(SeriesPosition& series, std::span<const Interval> removed) {
  std::vector<Instant> firsts = noted_firsts(series);
  Instant mark = kBeginning;
  for (std::size_t group = 0; group < firsts.size(); ++group) {
    const Instant first = firsts[group];
    if (first != kBeginning && first_from(series, group, first) == first) continue;
    if (std::ranges::any_of(removed, [&](Interval times) { return first == kBeginning || times.contains(first); }))
      continue;
    const bool is_logged = tracking_.knows_events();
    Instant own = is_logged ? logged_mark(series, group, first) : kBeginning;
    if (own == kBeginning && (!is_logged || first == kBeginning)) own = likely_mark(series, group, first);
    firsts[group] = std::max(first, own);
    mark = std::max(mark, own);
  }
  if (mark == kBeginning) return;
  std::vector<Instant> uncounted;
  if (tracking_.knows_events()) {
    uncounted = tracking_.written_times(series.id);
  } else {
    warn_at(definition_, series.key, WarningKind::kDeletedReading, mark, diagnostics_, [&] {
      return "the readings before " + timestamp_of(mark) +
             " are gone, and are taken as deleted, so their rows stay as they are, even through derive_series_update; "
             "if they were moved, derive the series anew after derive_series_erase";
    });
  }
  series.marked = std::max(series.marked, mark);
  series.erased = std::max(series.erased, mark);
  deriver_.notes().set_times(Note::kMark, series.key, std::array{series.marked});
  note_from(series, std::move(firsts));
  FrozenWindows(deriver_).freeze(series, uncounted);
}

}  // namespace almanac::derive
