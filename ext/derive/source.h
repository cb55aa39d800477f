// The readings of one definition, by series: a combination of dimensions, numbered from 0. They come from one scan of
// the input, or where an index serves, from seeks for the days that are asked about. Both give the same readings.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "derive/derived_series.h"
#include "derive/reading.h"
#include "derive/seeker.h"
#include "derive/shortcuts.h"
#include "values/key.h"

namespace almanac::derive {

// The first and the last reading of one source of one series.
struct Extent {
  Instant first;
  Instant last;
};

// How much reading an Extent is worth. Times need not sort as they are written, so the ends of the index are only
// bounds: the true first reading may be earlier, and the true last one later.
enum class Rigour : std::uint8_t {
  kGlance,  // both ends as the index shows them, while every time so far was written in one style
  kLast,    // the last is exact
  kBoth,
};

class Source {
 public:
  struct Use {
    bool reports = true;     // if not, doubtful and unreadable cells are passed over in silence
    bool all_rows = false;   // will every reading be needed, so that a scan is fastest?
    bool other_ids = false;  // read every series id as a series of its own, in place of the source ids
  };
  // Throws if the input is gone.
  Source(const DerivedSeries& table, ExecutionContext& context, Use use);

  // The series that have rows, and those that were asked for.
  std::uint32_t size() const { return keys_.size(); }
  std::uint32_t find(Row key);
  std::vector<Value> key(std::uint32_t series) const;

  // Nothing for a source with no reading.
  std::optional<Extent> extent(std::uint32_t series, std::uint16_t source, Rigour rigour);
  // They last until the next call for that series.
  Readings readings(std::uint32_t series, Interval interval);
  // The other columns of those readings.
  const RowStore& others() const { return others_; }
  // Frees what can be read again.
  void release(std::uint32_t series);

  // As the input's times are read; nothing for a blank, unreadable or future one.
  std::optional<Instant> instant_of(Value cell) const;
  // Has this object met, for the first time, times that may not sort as they are written?
  bool found_mixed_times() const { return mixed_ && !was_mixed_; }

  // Deletes the readings in doomed[series * sources + source], and says where there were any. Precondition: the input
  // is an ordinary table. Readings that were loaded are stale afterwards.
  std::vector<bool> erase(std::span<const Interval> doomed);

 private:
  struct Series {
    std::vector<Reading> readings;
    std::vector<Interval> loaded;  // in order, and apart
    std::optional<Style> style;
    LastDay last_day;
  };

  void read_stored_rows_of(const DerivedSeries& upstream);
  void number_spellings();
  bool find_keys();
  void scan();
  std::optional<std::uint16_t> source_of(Row row);
  void take(Row row, Series& series, std::uint16_t source, Interval wanted, bool reports, std::vector<Reading>& taken);
  std::optional<Reading> reading_in(Row row, Series& series, std::uint16_t source, Interval wanted, bool reports);
  std::optional<Instant> time_in(Row row, Series& series, bool reports);
  Instant in_utc(const Time& time) const {
    return zone_ && !time.has_offset ? zone_->to_utc(time.instant) : time.instant;
  }
  void load(std::uint32_t series, Interval missing);
  std::vector<Value> seek_key(std::uint32_t series, std::uint16_t source) const;
  std::optional<Extent> index_ends(std::uint32_t series, std::uint16_t source, bool& trusted);
  std::vector<ValueRange> ranges(Interval interval) const;

  const DerivedSeries& table_;
  const Definition& definition_;
  ExecutionContext& context_;
  Use use_;
  SeriesPointer upstream_;
  const Input* input_;
  TimeFormat times_;
  std::optional<TimeZone> zone_;
  bool canonical_ = false;  // were the times written by a run?
  bool plain_ = false;      // are a UTC time and a number taken as they are, with nothing else?
  std::span<const OwnedValue> ids_;
  std::size_t width_;                 // of a series' key
  std::size_t time_;                  // its position in a fetched row
  std::vector<std::size_t> fetched_;  // the key, the id if there are any, the time, the value, the others
  std::vector<std::string> names_;    // of those
  Instant present_;                   // later readings are left for later
  bool was_mixed_;
  bool mixed_;
  std::optional<Seeker> seeker_;
  std::optional<OwnedValue> last_written_;
  Groups keys_;
  KeyBuilder id_key_;
  KeyTable id_numbers_;  // of spellings_
  std::vector<OwnedValue> spellings_;
  std::vector<std::uint16_t> spelled_sources_;
  std::vector<OwnedValue> held_ids_;  // by source: the spelling that the index has, if any
  std::deque<Series> series_;
  RowStore others_;
};

// The test in the DELETE that erase() runs.
Function expiry_function();

}  // namespace almanac::derive
