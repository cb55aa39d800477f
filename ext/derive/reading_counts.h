// How many readings the stored windows took in, so that retention can tell where one has come since.
//
//   <name>_counted(series, since, readings, PRIMARY KEY (series, since))
//
// `series` is the dimensions as JSON, and `since` counts microseconds from 1970. A row holds until the series' next
// one, and the last has NULL. A row above 0 is one slice: from the end of one window to the end of the next.
// The table is made when it is first needed, and loses its rows as the readings go.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "derive/dependencies.h"
#include "derive/series_table.h"
#include "engine/scan/statement_cache.h"

namespace almanac::derive {

class ReadingCounts {
 public:
  // False too where a table of the user's has the name.
  static bool exist(const SeriesTable& table);

  explicit ReadingCounts(const SeriesTable& table);

  // Nothing while the series has no counts.
  std::optional<Instant> counted_until(const std::string& series);
  // Counts `readings`, which are all in `span`. Precondition: `span` starts no later than counted_until().
  void record(const std::string& series, Interval span, Readings readings, WindowSequence& windows);
  // The times of `readings` in the slices where they outnumber the count. `span` holds them all.
  std::vector<Interval> gains(const std::string& series, Interval span, Readings readings);
  // The start of the slice that holds `time`, or of the stretch of empty ones.
  std::optional<Instant> start_of(const std::string& series, Instant time);
  // Takes the readings at the times `gone` out of their slices, and forgets all before `mark`.
  void forget(const std::string& series, Instant mark, std::span<Instant> gone);
  // The same where it is not known which have gone: all before marks.from, and some before marks.to. `feed` gives those
  // that are left. A slice that had gained a reading must have lost none.
  void discount(const std::string& series, Interval marks, const ReadingFeed& feed);

 private:
  struct CountedSlice {
    Interval times;
    std::int64_t readings;
  };

  std::vector<CountedSlice> slices_over(const std::string& series, Interval span);
  sqlite::Statement& statement(const std::string& head, const std::string& tail, std::initializer_list<Value> values);
  void put(const std::string& series, Instant since, Value readings);

  const SeriesTable& table_;
  bool exist_;
  StatementCache statements_;
};

}  // namespace almanac::derive
