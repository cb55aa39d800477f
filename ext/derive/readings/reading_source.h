// The readings of one definition, by series: a combination of dimensions, numbered from 0. They come from one scan of
// the input, or where an index serves, from seeks for the days that are asked about. Both give the same readings.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "derive/binding/series_table.h"
#include "derive/readings/reading_parser.h"
#include "derive/readings/seek_budget.h"
#include "engine/core/family.h"
#include "engine/scan/index_seeker.h"
#include "values/key.h"

namespace almanac::derive {

// The first and the last reading of one source of one series.
struct SourceExtent {
  Instant first;
  Instant last;
};

// Where a row of the input lies among the readings.
struct ReadingPlace {
  std::uint32_t series;
  std::uint16_t source;
  Interval times;  // more than an instant in an hour that is repeated
};

// How much reading a SourceExtent is worth. Times need not sort as they are written, so the ends of the index are only
// bounds: the true first reading may be earlier, and the true last one later.
enum class Exactness : std::uint8_t {
  kIndexEnds,  // both ends as the index shows them, while every time so far was written in one style
  kLast,       // the last is exact
  kBoth,
};

struct SourceUse {
  bool reports = true;     // if not, doubtful and unreadable cells are passed over in silence
  bool all_rows = false;   // will every reading be needed, so that a scan is fastest?
  bool other_ids = false;  // read every series id as a series of its own, in place of the source ids
  // For a query: its filter on the dimensions. The series that it rules out may be left out.
  std::optional<RowFilter> filter = {};
};

class ReadingSource {
 public:
  // Throws if the input is gone.
  ReadingSource(const SeriesTable& table, ExecutionContext& context, ReadingEvaluator& formulas, SourceUse use);

  // The series that have rows, and those that were asked for.
  std::uint32_t size() const { return keys_.size(); }
  std::uint32_t find(Row key);
  std::vector<Value> key(std::uint32_t series) const;
  // The series' cell of time_zone_column, as zone_name() spells it. All its readings must agree, and with `noted` too
  // unless that is NULL.
  std::string zone(std::uint32_t series, Value noted);

  // Nothing for a source with no reading.
  std::optional<SourceExtent> extent(std::uint32_t series, std::uint16_t source, Exactness exactness);
  // The time of the source's first reading at or after `from`; kForever if it has none.
  Instant first_from(std::uint32_t series, std::uint16_t source, Instant from);
  // They last until the next call.
  Readings readings(std::uint32_t series, Interval interval);
  // Does the end of the index show `count` readings with a value in `interval`, for each source?
  bool shows_readings(std::uint32_t series, Interval interval, std::size_t count);
  // The other columns of those readings.
  const RowStore& others() const { return parser_->others(); }
  // Frees what can be read again.
  void release(std::uint32_t series);

  // Every reading is about to be needed, so a scan is faster than seeks, unless it would pass over other sources.
  void expect_all();
  // As SeekBudget::limit().
  void limit_seeks(std::optional<std::int64_t> rows) { budget_.limit(ids_.empty() ? rows : std::nullopt); }
  // Has the input at least `count` rows of the sources? It costs no more than counting that many.
  bool has_rows(std::int64_t count);
  // How many rows of the input a scan has gone through. Nothing if there was none, or erase() has been called since.
  std::optional<std::int64_t> scanned_rows() const { return scanned_rows_; }

  // What is read: the input, or where that is another definition, its stored rows.
  const Input& input() const { return *input_; }
  // Its dimensions, its series id if there are sources, and its time.
  std::vector<std::size_t> placing_columns() const;
  // Of a row of those columns. Nothing if it is no reading.
  std::optional<ReadingPlace> place_of(Row row);
  // Where a reading with this cell as its time may lie; empty if it is left out.
  Interval times_of(Value cell) const;
  // Has this object met, for the first time, times that may not sort as they are written?
  bool found_mixed_times() const { return parser_->found_mixed_times() && !was_mixed_; }

  // Offers each reading in doomed[series * sources + source] to goes(), with that position, and deletes it if it says
  // so. Precondition: the input can_expire().
  void erase(std::span<const Interval> doomed, const std::function<bool(std::size_t, Instant)>& goes);

 private:
  struct LoadedSeries {
    ParsedReadings parsed;
    std::vector<Interval> loaded;  // in order, and apart
    std::optional<std::string> zone;
  };

  TimeFormat read_stored_rows_of(const SeriesTable& upstream);
  void number_spellings();
  bool find_keys();
  void scan();
  void stop_seeking();
  std::optional<std::uint16_t> source_of(Row row);
  void agree_on_zone(std::uint32_t series, const std::string& zone);
  void take(std::uint32_t series, Row row, const RowSelection& selection, ParsedReadings& into);
  bool load(std::uint32_t series, Interval missing);
  bool load_missing(std::uint32_t series, Interval wanted);
  std::vector<Value> seek_key(std::uint32_t series, std::uint16_t source) const;
  std::optional<SourceExtent> index_ends(std::uint32_t series, std::uint16_t source, bool& trusted);
  bool has_zones() const { return definition_.columns.zone && !use_.other_ids; }
  Affinity time_affinity() const { return (*input_)[fetched_[time_]].affinity(); }

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  ExecutionContext& context_;
  SourceUse use_;
  SeriesPointer upstream_;
  const Input* input_;
  bool canonical_ = false;  // were the times written by a run?
  std::span<const OwnedValue> ids_;
  std::size_t width_;                 // of a series' key
  std::size_t index_width_;           // with the id
  std::size_t time_;                  // its position in a fetched row
  std::vector<std::size_t> fetched_;  // a row for the ReadingParser
  bool was_mixed_;
  std::optional<ReadingParser> parser_;
  std::optional<IndexSeeker> seeker_;
  SeekBudget budget_;
  std::optional<std::int64_t> scanned_rows_;
  std::optional<OwnedValue> last_written_;
  Groups keys_;
  KeyBuilder id_key_;
  KeyTable id_numbers_;  // of spellings_
  std::vector<OwnedValue> spellings_;
  std::vector<std::uint16_t> spelled_sources_;
  std::vector<OwnedValue> held_ids_;  // by source: the spelling that the index has, if any
  std::deque<LoadedSeries> series_;
};

// The test in the DELETE that erase() runs.
Function expiry_function();

}  // namespace almanac::derive
