// What a run has to say about whole series and definitions. Doubtful cells are the ReadingSource's to report.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "derive/rows/deriver.h"

namespace almanac::derive {

// A warning about one series at one time.
template <class Problem>
void warn_at(const SeriesDefinition& definition, Row key, WarningKind kind, Instant time, Diagnostics& diagnostics,
             const Problem& problem) {
  const std::vector<std::string> names = definition.input->names(definition.columns.dimensions);
  diagnostics.warn(kind, definition.time_name(), Value::of_text(timestamp_of(time)), {names, key}, problem);
}

// missing_source, for each id.
void warn_of_empty_input(const SeriesDefinition& definition, Diagnostics& diagnostics);
// missing_source and late_reading.
void warn_about_sources(Deriver& deriver, const SeriesPosition& series, Diagnostics& diagnostics);
// late_reading, if the first of the `changes` that can be counted lies in a window whose row has expired.
void warn_of_expired_row(Deriver& deriver, const SeriesPosition& series, std::span<const Interval> changes,
                         Diagnostics& diagnostics);
// long_gap, if nothing follows the series' first day of readings for a year.
void warn_of_first_gap(Deriver& deriver, const SeriesPosition& series, const SeriesExtent& extent,
                       Diagnostics& diagnostics);
// stale_row, for the rows under these times. Precondition: there are some.
void warn_of_stale_rows(const SeriesTable& table, Row key, std::span<const Instant> times, Diagnostics& diagnostics);

}  // namespace almanac::derive
