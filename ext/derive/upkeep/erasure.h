// What derive_series_erase does to one definition.
#pragma once

#include <cstdint>
#include <vector>

#include "derive/binding/series_graph.h"
#include "derive/upkeep/series_writer.h"

namespace almanac::derive {

using SeriesKey = std::vector<OwnedValue>;

struct ErasedRows {
  std::int64_t count = 0;
  ChangedRows rows;
};

// Removes the series' rows and all that is noted of it. It works when the input is gone too.
ErasedRows erase_series(const SeriesTable& table, SeriesGraph& graph, Row key);

// The series of `to` that have `key` in the dimensions of `from`. None unless it has all of those, and there are some.
std::vector<SeriesKey> series_within(const SeriesTable& from, Row key, const SeriesTable& to);

// For a definition downstream, before and after: those that have readings, and which of them no longer do.
std::vector<SeriesKey> series_with_readings(const SeriesTable& table, SeriesGraph& graph);
std::vector<SeriesKey> series_without_readings(const SeriesTable& table, SeriesGraph& graph,
                                               std::vector<SeriesKey> among);

}  // namespace almanac::derive
