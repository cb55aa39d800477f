// From an input's time cells to buckets.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "engine/core/diagnostics.h"
#include "timeseries/definition.h"
#include "timeseries/report_range.h"
#include "values/row_zones.h"

namespace almanac::timeseries {

// Where a row lies in time.
struct RowTime {
  Time time;
  Bucket bucket;
};

class BucketRule {
 public:
  // Serves every start, end and as_of: in a report with as_of, the buckets are days.
  BucketRule(const ReportDefinition& definition, const ReportInput& input, const Calendar& calendar);
  // Serves this range alone: rows after its as_of are skipped, and the buckets are as long as it allows.
  BucketRule(const ReportDefinition& definition, const ReportInput& input, const ReportRange& range);

  // For periods that a front end asks for, before any row is placed: no bucket and no cell may cross one of these days.
  void cut_at(const std::set<Day>& edges);
  // One that places each row on its own days, to find the first and the last.
  BucketRule for_extent() const;
  // Does a front end decide which days count? It can do so only on the calling thread.
  bool asks_front_end() const { return admits_ != nullptr; }
  BucketRule admitting_all_days() const;

  // `zone` is the row's cell of time_zone_column, or NULL.
  // Null for a row to skip: one with no time, or after as_of. The result lasts until the next call.
  const RowTime* locate(Value cell, Value zone, Diagnostics& diagnostics, RowKey key);
  // The same in two steps. The first gives nothing where locate() would complain of the cell. The second gives nothing
  // after as_of, and throws for days that the report cannot take.
  std::optional<DayWindow> read_quietly(Value cell, Value zone, Time& time) const;
  std::optional<Bucket> counted_bucket(DayWindow days) const;
  // Set for a unit under a day, where the second step takes the time instead.
  const std::optional<ClockPeriods>& clock() const { return clock_; }
  std::optional<Bucket> counted_bucket(Instant instant) const;
  // Does days_of() tell a row's place? Otherwise that is no more than kClockMargin away.
  bool goes_by_days_of_cell() const { return !clock_ && !input_.zone_column; }
  static constexpr std::chrono::days kClockMargin{2};
  // Does a date or a timestamp stand for just its day?
  bool reads_plain_times() const { return !input_unit_ && fiscal_twins_.empty(); }
  const TimeFormat& format() const { return formats_.plain(); }

  // The days that a cell stands for, if it can be read.
  std::optional<DayWindow> days_of(Value cell) const;
  // Widens the extent by the cell's days, unless its row is one to skip. False if it cannot be read.
  bool cover(Value cell, InputExtent& extent) const;
  Day last_counted() const { return last_counted_; }
  // From a bucket that serves every range to one of this range. Nothing after as_of.
  std::optional<Bucket> for_range(Bucket stored) const;

 private:
  Bucket bucket_of(DayWindow days) const;

  struct TimeCell {
    Outcome outcome;
    Time time = {};
    DayWindow days = {};
    Unit unit = Unit::kDay;  // of the period that it names
  };

  TimeCell read(Value cell, const TimeFormat& format) const;
  bool is_admitted(DayWindow days) const;
  bool is_ambiguous(Value cell) const;
  bool could_be_fiscal(Value cell, const TimeCell& found) const;
  void reject_bare_period(Value cell, Unit unit, Diagnostics& diagnostics, RowKey key) const;
  bool is_cut_across(DayWindow days) const;
  void complain(Value cell, const TimeCell& found, Diagnostics& diagnostics, RowKey key) const;

  const ReportInput& input_;
  mutable ZonedFormats formats_;
  std::optional<ClockPeriods> clock_;
  Unit grain_;
  Periods fiscal_;
  Periods coarsest_;  // but in a plan, no cell may stand for days that cross the edge of one of these
  std::optional<Periods> input_unit_;
  std::vector<Periods> named_units_;   // whose names a cell may be
  std::vector<Periods> fiscal_twins_;  // in a plan by a unit that is not fiscal: the fiscal quarters and years
  bool has_own_fiscal_years_ = false;  // has some type one that is not the table's?
  bool by_day_;
  bool keeps_lengths_;
  Day last_counted_ = kLastDay;
  std::vector<Day> cuts_;
  bool counts_undated_ = false;  // as rows of kLastDay
  bool follows_grain_ = true;    // else only cuts_ part the days
  std::set<Day> edges_;
  std::function<bool(Day)> admits_;

  DayWindow latest_days_ = {};
  RowTime latest_ = {};
};

}  // namespace almanac::timeseries
