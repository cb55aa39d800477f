#include "derive/upkeep/run_warnings.h"

#include <algorithm>
#include <string>
#include <vector>

#include "values/text.h"

namespace almanac::derive {
namespace {

void warn_missing(const SeriesDefinition& definition, Row key, std::size_t source, Diagnostics& diagnostics) {
  const std::string& column = (*definition.input)[definition.columns.series.value()].name;
  const Value id = definition.source_ids[source].get();
  const auto names = definition.input->names(std::span(definition.columns.dimensions).first(key.size()));
  diagnostics.warn(WarningKind::kMissingSource, column, id, {names, key}, [&] {
    return "no reading has " + column + " = " + describe(id) + "; check source_series_id" +
           (definition.rules.max_wait ? "" : ", or set max_wait to go on without it");
  });
}

}  // namespace

void warn_of_empty_input(const SeriesDefinition& definition, Diagnostics& diagnostics) {
  for (std::size_t id = 0; id < definition.source_ids.size(); ++id) warn_missing(definition, {}, id, diagnostics);
}

void warn_about_sources(Deriver& deriver, const SeriesPosition& series, Diagnostics& diagnostics) {
  const SeriesDefinition& definition = deriver.definition();
  for (std::uint16_t source = 0; source < definition.sources(); ++source) {
    const Instant mark = deriver.marks().of_source(series.key, source);
    if (mark == kBeginning && !definition.columns.series) continue;
    const std::optional<SourceExtent> ends = deriver.source().extent(series.id, source, Exactness::kIndexEnds);
    if (!ends && definition.columns.series) warn_missing(definition, series.key, source, diagnostics);
    if (!ends || ends->first >= mark) continue;
    for (const TimedReading& late : deriver.source().readings(series.id, {.to = mark})) {
      if (late.source() != source) continue;
      warn_at(definition, series.key, WarningKind::kLateReading, late.time(), diagnostics, [&] {
        return "the reading at '" + timestamp_of(late.time()) + "' came after those before " + timestamp_of(mark) +
               " were deleted, or shares a window of some definition with one that came too late to count, so it is "
               "kept but not used; move or delete it";
      });
    }
  }
}

void warn_of_expired_row(Deriver& deriver, const SeriesPosition& series, std::span<const Interval> changes,
                         Diagnostics& diagnostics) {
  const auto change = std::ranges::upper_bound(changes, series.erased, {}, &Interval::to);
  if (change == changes.end()) return;
  const Instant time = std::max(change->from, series.erased);
  const std::int64_t first_kept = deriver.first_kept(series);
  if (first_kept == INT64_MIN || series.windows.first_reaching(time) >= first_kept) return;
  warn_at(deriver.definition(), series.key, WarningKind::kLateReading, time, diagnostics, [&] {
    return "the reading at '" + timestamp_of(time) +
           "' has changed after the row of its window expired, so the change is not counted; undo it";
  });
}

void warn_of_first_gap(Deriver& deriver, const SeriesPosition& series, const SeriesExtent& extent,
                       Diagnostics& diagnostics) {
  constexpr CalendarDuration kYear{.months = 12};
  if (deriver.definition().min_time != kBeginning || !extent.last || *extent.last <= shift(extent.first, kYear)) return;
  const Instant next_day = extent.first + std::chrono::days{1};
  const Readings start = deriver.source().readings(series.id, {extent.first, next_day});
  const Instant before = start.empty() ? extent.first : start.back().time();
  const Instant year_later = shift(before, kYear);
  // Most series go on the next day, and then the rest of the year need not be read.
  for (const Instant until : {next_day + std::chrono::days{1}, year_later + kTick}) {
    if (!deriver.source().readings(series.id, {next_day, until}).empty()) return;
  }
  if (*extent.last <= year_later) return;
  warn_at(deriver.definition(), series.key, WarningKind::kLongGap, before, diagnostics, [&] {
    return "no reading follows the one at '" + timestamp_of(before) +
           "' for over a year, as when a clock was reset; set min_time to leave out what is earlier";
  });
}

void warn_of_stale_rows(const SeriesTable& table, Row key, std::span<const Instant> times, Diagnostics& diagnostics) {
  warn_at(table.definition(), key, WarningKind::kStaleRow, times.front(), diagnostics, [&] {
    const std::string rows = times.size() == 1
                                 ? "the row for " + timestamp_of(times.front()) + " is"
                                 : std::to_string(times.size()) + " rows from " + timestamp_of(times.front()) + " to " +
                                       timestamp_of(times.back()) + " are";
    return rows +
           " not what the readings give now, and left as stored; unless readings were thinned, call "
           "derive_series_update(" +
           enclose(table.identity().name, '\'') + ")";
  });
}

}  // namespace almanac::derive
