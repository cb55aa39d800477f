// The buckets of a batch's rows. A time is read once for each entry of a dictionary, and its bucket found once a day.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "timeseries/bucket_rule.h"
#include "timeseries/cell_index.h"
#include "vector/counted_times.h"
#include "vector/vector.h"

namespace almanac::timeseries {

class BatchBuckets {
 public:
  // In place of a bucket's number.
  static constexpr std::uint32_t kAfterAsOf = UINT32_MAX - 2;
  static constexpr std::uint32_t kDoubtful = UINT32_MAX - 1;  // BucketRule::locate() has something to say of the cell

  // Buckets get their numbers from `cells`. Both must outlive this object.
  BatchBuckets(BucketRule& rule, CellNumbers& cells);

  // It raises nothing. The vector must last as long as the results are used.
  // `zones` are the cells of time_zone_column, or none.
  void find(const Vector& times, Row zones = {});
  std::span<const std::uint32_t> numbers() const { return numbers_; }
  // Has every row a bucket? It may say no where it is not sure.
  bool are_all_found() const { return greatest_ < kAfterAsOf; }
  // Takes out the rows that surely lie outside `reach`, which must be the same in each call.
  void keep_within(DayWindow reach, std::vector<std::uint32_t>& rows);
  // The same for other times than those last found, which it may replace.
  void sift(const Vector& times, DayWindow reach, std::vector<std::uint32_t>& rows);
  // Precondition: the row has a bucket.
  Time time(std::size_t row) const {
    if (counted_) return counted_->time(times_->numbers()[row]);
    return row_times_[by_entries_ ? times_->codes()[row] : row];
  }

 private:
  static constexpr std::uint32_t kUnknown = UINT32_MAX;

  void find_counted(const CountedTimes& counted);
  template <std::int64_t kPerDay>
  void find_by_days();
  void find_under_a_day(const CountedTimes& counted);
  void find_by_entries();
  std::uint32_t number_of_cell(Value cell, Value zone, Time& time);
  std::uint32_t number_of_instant(Instant instant);
  std::uint32_t number_of_day(std::int64_t day);
  template <class DaysOrInstant>
  std::uint32_t number_of(DaysOrInstant place);

  BucketRule& rule_;
  CellNumbers& cells_;
  EntryMemo<std::uint32_t> entry_numbers_{kUnknown};
  EntryMemo<Time> entry_times_;
  std::int64_t first_day_ = 0;              // counted from kFirstDay
  std::vector<std::uint32_t> day_numbers_;  // from that on

  std::vector<std::uint8_t> are_kept_;  // by number, counted from kAfterAsOf

  Interval latest_period_{kForever};  // under a day
  std::uint32_t latest_number_ = 0;

  const Vector* times_ = nullptr;
  bool by_entries_ = false;
  std::optional<CountedTimes> counted_;
  std::span<const Time> row_times_;  // by code, or by row
  std::vector<Time> read_times_;
  std::vector<std::uint32_t> numbers_;
  std::uint32_t greatest_ = kUnknown;  // of those
};

}  // namespace almanac::timeseries
