// When the rows of one input of temporal_join are valid, and the key dates that they bring.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/columns/calendar_options.h"
#include "engine/columns/interval_columns.h"
#include "intervals/timed_rows.h"

namespace almanac {

// from, to, bounds, period, key_date, unit, day and delay.
OptionList input_time_options();

// day=first|last|N, for Periods::nth_day.
std::int64_t day_number(const Options& options);
inline constexpr std::int64_t kLastDayOfPeriod = INT64_MAX;

class InputTimes {
 public:
  InputTimes(const Options& own, Input& input, BindContext& context, const CalendarSource& outer);

  const IntervalColumns& interval() const { return interval_; }
  // Of the interval, whether they are bounds or a period.
  std::vector<std::size_t> interval_columns() const { return period_ ? std::vector{*period_} : interval_.columns(); }
  const std::vector<std::size_t>& key_dates() const { return key_dates_; }
  std::vector<std::size_t> columns() const;
  // Those that hold times, and not the names of periods.
  std::vector<std::size_t> instant_columns() const { return unit_ ? interval_.columns() : columns(); }
  // Is a key date just the time in its cell?
  bool moves_no_date() const { return !unit_ && delay_.count() == 0; }

  // Reads the times of a scan's rows.
  class TimesReader {
   public:
    TimesReader(const InputTimes& times, const ScanLayout& layout, ExecutionContext& context);

    void start(const Batch& batch);
    // Appends to `spans` and `dates`. False, with nothing appended, for a row that holds no time.
    bool add(std::size_t row, TimedRows& rows);
    // Its two halves. The first is all time for an input that has no interval.
    std::optional<Span> span(std::size_t row);
    KeyDates dates(std::size_t row);

   private:
    std::optional<Period> period(std::size_t row, std::size_t column);
    KeyDates key_date(std::size_t row, std::size_t which);
    KeyDates day_of_period(std::size_t row, std::size_t column);

    const InputTimes& times_;
    const ScanLayout& layout_;
    Diagnostics& diagnostics_;
    std::optional<Periods> periods_;
    IntervalColumns::SpanReader interval_;
    std::vector<TimeColumn> key_dates_;
    EntryMemo<KeyDates> period_dates_;
    const Batch* batch_ = nullptr;
    std::vector<Value> row_;
  };

 private:
  IntervalColumns interval_;
  std::optional<std::size_t> period_;
  std::vector<std::size_t> key_dates_;
  std::optional<Unit> unit_;
  std::int64_t day_;
  std::chrono::days delay_;
  CalendarSource calendar_;
};

// From its first day to its last.
Span span_of(const Periods& periods, Period period, const TimeFormat& format);

}  // namespace almanac
