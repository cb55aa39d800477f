#include "derive/upkeep/frozen_windows.h"

#include <algorithm>
#include <array>
#include <string>

#include "derive/upkeep/run_warnings.h"

namespace almanac::derive {
namespace {

Interval slice_holding(WindowSequence& windows, Instant time) {
  const std::int64_t number = windows.first_reaching(time);
  return {windows.at(number - 1).span.to, windows.at(number).span.to};
}

}  // namespace

Digests FrozenWindows::digests_in(const SeriesPosition& series, Interval span) {
  constexpr std::size_t kOwnValues = 3;
  ReadingSource& source = deriver_.source();
  std::vector<Value> row(kOwnValues + deriver_.definition().columns.others.size());
  Digests digests;
  Instant end = kBeginning;
  for (const TimedReading& reading : source.readings(series.id, span)) {
    deriver_.interrupts().poll();
    if (reading.kind() == TimedReading::Kind::kFiltered) continue;
    if (reading.time() >= end) end = slice_holding(series.windows, reading.time()).to;
    row[0] = Value::of_integer(reading.time().time_since_epoch().count());
    row[1] = Value::of_integer(reading.source());
    row[2] = reading.value();
    if (row.size() > kOwnValues) source.others().get(reading.row(), std::span(row).subspan(kOwnValues));
    digests[end] += digest_of(row);
  }
  return digests;
}

// A window that the mark cuts before it is stored gets no row, so it is frozen too.
void FrozenWindows::freeze(const SeriesPosition& series, std::span<const Instant> uncounted) {
  if (series.erased == kBeginning || !series.newest) return;
  const std::int64_t first_open = std::max(deriver_.first_intact(series), series.windows.first_starting(series.erased));
  const Interval span{deriver_.marks().wholly_erased(series.key), series.windows.at(first_open - 1).span.to};
  std::vector<Instant> late = notes_.times(Note::kLate, series.key);
  for (const Instant time : uncounted) {
    if (span.contains(time)) late.push_back(slice_holding(series.windows, time).to);
  }
  std::ranges::sort(late);
  late.erase(std::unique(late.begin(), late.end()), late.end());
  Digests digests = digests_in(series, span);
  std::erase_if(late, [&](Instant end) { return !digests.contains(end); });
  Digests counted = notes_.digests(Note::kDigests, series.key);
  for (const Instant end : late) digests[end] = counted[end];
  notes_.set_times(Note::kFrozen, series.key, std::array{span.from, span.to, series.erased});
  notes_.set_digests(Note::kDigests, series.key, digests);
  notes_.set_times(Note::kLate, series.key, late);
}

std::vector<Interval> FrozenWindows::find_late(const SeriesPosition& series, Instant changed_from) {
  if (series.erased == kBeginning) return {};
  std::vector<Instant> noted = notes_.times(Note::kFrozen, series.key);
  // A mark may have moved where this definition was out of sight, as one in temp is to other connections.
  if (noted.size() != 3 || noted[0] != deriver_.marks().wholly_erased(series.key) || noted[2] != series.erased) {
    if (!series.newest) return {};
    freeze(series);
    noted = notes_.times(Note::kFrozen, series.key);
  }
  if (changed_from >= noted[1]) return {};
  Digests counted = notes_.digests(Note::kDigests, series.key);
  std::vector<Instant> ends;
  std::vector<Interval> slices;
  for (const auto& [end, digest] : digests_in(series, {noted[0], noted[1]})) {
    if (counted[end] == digest) continue;
    ends.push_back(end);
    slices.push_back(slice_holding(series.windows, end - kTick).shared_with({.from = noted[0]}));
  }
  notes_.set_times(Note::kLate, series.key, ends);
  return slices;
}

void FrozenWindows::warn(const SeriesPosition& series, Diagnostics& diagnostics) {
  if (notes_.get(Note::kLate, series.key).get().is_null()) return;
  for (const Interval slice : find_late(series)) {
    const Instant first = deriver_.source().readings(series.id, slice).front().time();
    const std::string end = timestamp_of(series.windows.at(series.windows.first_reaching(first)).end);
    warn_at(deriver_.definition(), series.key, WarningKind::kLateReading, first, diagnostics, [&] {
      return "the window that ends at " + end + " depends on deleted readings, so a later change to those from '" +
             timestamp_of(first) + "' on is not counted; undo the change, or delete the readings up to that end";
    });
  }
}

}  // namespace almanac::derive
