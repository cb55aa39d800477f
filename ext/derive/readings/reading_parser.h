// Turns rows of the input into readings. A row is the series' key, the source's id and the zone where the definition
// has those, then the time, the value, and the other columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "derive/binding/definition.h"
#include "derive/readings/reading_evaluator.h"
#include "derive/shortcuts.h"
#include "intervals/time_ranges.h"
#include "vector/counted_times.h"

namespace almanac::derive {

// Readings of one series on their way in.
struct ParsedReadings {
  std::vector<TimedReading> readings;
  std::vector<std::size_t> repeated;  // those whose local time comes twice
  // What the rows so far say of the next.
  LastDay last_day;
  std::optional<TimeStyle> style;
  bool warned_of_early = false;
};

// Which rows of a series to take, and whether to report those that are doubtful.
struct RowSelection {
  std::uint16_t source = 0;
  Interval times = {};
  bool reports = false;
};

class ReadingParser {
 public:
  // `names` are those of a row, with the time at `time`. `where` is null to take every row as passing.
  ReadingParser(const SeriesDefinition& definition, std::vector<std::string> names, std::size_t time, TimeFormat times,
                ReadingEvaluator* where, Diagnostics& diagnostics);

  // The usual rows of the batch that was last started, in short. Returns how many it took before it came to one for
  // take().
  void start(const Batch& batch);
  std::size_t take_plain(const Batch& batch, std::size_t begin, std::size_t end, const RowSelection& selection,
                         ParsedReadings& into) const;
  void take(Row row, const RowSelection& selection, ParsedReadings& into);
  // Puts the readings in order of time. They must have been taken in input order, if any is `repeated`.
  void finish(Row key, const RowSelection& selection, ParsedReadings& parsed);

  // Nothing for a cell that is blank, unreadable, before min_time or in the future.
  std::optional<Time> time_of(Value cell) const;
  bool is_early(Value cell) const;
  // The instants that such a time may stand for: both passes, if its hour is repeated.
  Interval instants_of(const Time& time) const;
  void warn_of_early(Row key, Value cell, ParsedReadings& series);

  const TimeFormat& times() const { return times_; }
  // The other columns of the readings.
  const RowStore& others() const { return others_; }
  // Has it met times that may not sort as they are written?
  bool found_mixed_times() const { return mixed_; }

 private:
  std::optional<Time> parse_time_in(Row row, bool reports, ParsedReadings& series);
  bool is_far_from_clock_change(Instant time);
  TimedReading reading_in(Row row, const Time& time, const RowSelection& selection);

  const SeriesDefinition& definition_;
  std::vector<std::string> names_;
  std::size_t time_;
  TimeFormat times_;
  TimeZone zone_;
  ReadingEvaluator* where_;
  Diagnostics& diagnostics_;
  Interval usable_;  // from min_time to max_future
  bool plain_;       // is a number taken as it is, with nothing else?
  Interval steady_{kForever, kBeginning};
  std::optional<CountedTimes> counted_;  // of the batch
  std::optional<TimeStyle> counted_style_;
  bool mixed_ = false;
  RowStore others_;
};

}  // namespace almanac::derive
