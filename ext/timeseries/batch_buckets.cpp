#include "timeseries/batch_buckets.h"

#include <algorithm>

#include "values/error.h"

namespace almanac::timeseries {

BatchBuckets::BatchBuckets(BucketRule& rule, CellNumbers& cells)
    : rule_(rule), cells_(cells), are_kept_(kUnknown - kAfterAsOf + 1, 1) {
  are_kept_[0] = 0;
}

void BatchBuckets::find(const Vector& times, Row zones) {
  times_ = &times;
  numbers_.resize(times.size());
  greatest_ = kUnknown;
  counted_ = rule_.reads_plain_times() && zones.empty() ? CountedTimes::of(times, rule_.format()) : std::nullopt;
  if (counted_) return rule_.clock() ? find_under_a_day(*counted_) : find_counted(*counted_);
  by_entries_ = times.kind() == Vector::Kind::kCodes && zones.empty();
  if (by_entries_) return find_by_entries();
  read_times_.resize(times.size());
  row_times_ = read_times_;
  const Row cells = times.values();
  for (std::size_t row = 0; row < cells.size(); ++row)
    numbers_[row] = number_of_cell(cells[row], zones.empty() ? Value{} : zones[row], read_times_[row]);
}

// A bucket starts no later than its rows, and later rows have no earlier buckets. So one test of the counts will do,
// where no time is doubtful and no bucket lies across the end of the reach.
void BatchBuckets::sift(const Vector& times, DayWindow reach, std::vector<std::uint32_t>& rows) {
  const bool goes_by_days = rule_.reads_plain_times() && !rule_.clock() && times.types() == nullptr;
  if (const std::optional<CountedTimes> counted =
          goes_by_days ? CountedTimes::of(times, rule_.format()) : std::nullopt) {
    const std::int64_t per_day = kOneDay / counted->unit;
    const auto count_of = [&](Day day) { return day.time_since_epoch().count() * per_day; };
    const auto number_on = [&](Day day) {
      return kAllDays.contains(day) ? number_of(DayWindow{day, day + kOneDay}) : kDoubtful;
    };
    const auto number_at = [&](std::int64_t count) {
      if (count < count_of(kAllDays.from) || count >= count_of(kAllDays.to)) return kDoubtful;
      return number_on(kFirstDay + kOneDay * static_cast<int>((count - count_of(kFirstDay)) / per_day));
    };
    const auto [least, greatest] = times.bounds();
    const auto is_out = [&](std::uint32_t number) {
      return number == kAfterAsOf || (number != kDoubtful && !reach.meets(cells_.bucket(number).days()));
    };
    const std::int64_t from = count_of(reach.from);
    const std::int64_t to = count_of(reach.to);
    if (least >= from && greatest < to) return;
    if (number_at(least) != kDoubtful && number_at(greatest) != kDoubtful &&
        (greatest < to || is_out(number_on(reach.to)))) {
      if (greatest < from || least >= to || to <= from) return rows.clear();
      return keep_rows_if(rows,
                          [counts = times.numbers().data(), from, width = static_cast<std::uint64_t>(to - from)](
                              std::uint32_t row) { return static_cast<std::uint64_t>(counts[row] - from) < width; });
    }
  }
  find(times);
  keep_within(reach, rows);
}

void BatchBuckets::keep_within(DayWindow reach, std::vector<std::uint32_t>& rows) {
  for (auto bucket = static_cast<std::uint32_t>(are_kept_.size()) + kAfterAsOf; bucket < cells_.bucket_count();
       ++bucket)
    are_kept_.push_back(reach.meets(cells_.bucket(bucket).days()) ? 1 : 0);
  const auto buckets = std::span(are_kept_).subspan(kUnknown - kAfterAsOf + 1);
  if (are_all_found() && buckets.size() < rows.size() && std::ranges::count(buckets, 0) == 0) return;
  keep_rows_if(rows, [are_kept = are_kept_.data(), numbers = numbers_.data()](std::uint32_t row) {
    return are_kept[numbers[row] - kAfterAsOf] != 0;
  });
}

// A division by a constant costs a fraction of any other.
template <std::int64_t kPerDay>
void BatchBuckets::find_by_days() {
  const std::span<const std::int64_t> counts = times_->numbers();
  const auto day_of_row = [counts](std::size_t row) {
    return static_cast<std::uint64_t>(counts[row] - kFirstDay.time_since_epoch().count() * kPerDay) / kPerDay;
  };
  // Rows in order of time would otherwise miss a day in every batch.
  number_of_day(static_cast<std::int64_t>(day_of_row(0)));
  number_of_day(static_cast<std::int64_t>(day_of_row(counts.size() - 1)));
  const std::span<const std::uint32_t> known = day_numbers_;
  const std::span<std::uint32_t> numbers = numbers_;
  const auto first = static_cast<std::uint64_t>(first_day_);
  std::uint32_t greatest = 0;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const std::uint64_t place = day_of_row(row) - first;
    const std::uint32_t number = place < known.size() ? known[static_cast<std::size_t>(place)] : kUnknown;
    numbers[row] = number;
    greatest = std::max(greatest, number);
  }
  greatest_ = greatest;
  if (greatest != kUnknown) return;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (numbers[row] == kUnknown) numbers[row] = number_of_day(static_cast<std::int64_t>(day_of_row(row)));
  }
}

void BatchBuckets::find_counted(const CountedTimes& counted) {
  constexpr std::int64_t kSeconds = 86'400;
  if (numbers_.empty()) return;
  switch (kOneDay / counted.unit) {
    case 1:
      find_by_days<1>();
      break;
    case kSeconds / 60:
      find_by_days<kSeconds / 60>();
      break;
    case kSeconds:
      find_by_days<kSeconds>();
      break;
    case kSeconds * 1000:
      find_by_days<kSeconds * 1000>();
      break;
    default:
      find_by_days<kSeconds * 1'000'000>();
  }
  if (times_->types() == nullptr) return;
  greatest_ = kUnknown;
  for (std::size_t row = 0; row < numbers_.size(); ++row)
    numbers_[row] = times_->types()[row] == Type::kNull ? kDoubtful : numbers_[row];
}

void BatchBuckets::find_under_a_day(const CountedTimes& counted) {
  const std::span<const std::int64_t> counts = times_->numbers();
  for (std::size_t row = 0; row < numbers_.size(); ++row) {
    const bool is_null = times_->types() != nullptr && times_->types()[row] == Type::kNull;
    numbers_[row] = is_null ? kDoubtful : number_of_instant(counted.time(counts[row]).instant);
  }
}

std::uint32_t BatchBuckets::number_of_instant(Instant instant) {
  if (latest_period_.contains(instant)) return latest_number_;
  latest_period_ = rule_.clock()->holding(instant);
  return latest_number_ = number_of(instant);
}

void BatchBuckets::find_by_entries() {
  const std::span<std::uint32_t> known = entry_numbers_.of(times_->dictionary());
  const std::span<Time> times = entry_times_.of(times_->dictionary());
  row_times_ = times;
  greatest_ = look_up(known, times_->codes(), numbers_);
  if (greatest_ != kUnknown) return;
  for (std::size_t row = 0; row < numbers_.size(); ++row) {
    if (numbers_[row] != kUnknown) continue;
    const Code code = times_->codes()[row];
    if (known[code] == kUnknown) known[code] = number_of_cell(times_->value(row), {}, times[code]);
    numbers_[row] = known[code];
  }
}

std::uint32_t BatchBuckets::number_of_cell(Value cell, Value zone, Time& time) {
  const std::optional<DayWindow> days = rule_.read_quietly(cell, zone, time);
  if (!days) return kDoubtful;
  if (rule_.clock()) return number_of_instant(time.instant);
  return days->to - days->from == kOneDay ? number_of_day((days->from - kFirstDay).count()) : number_of(*days);
}

// The table grows to either side, but not as far as a date that stands for "never".
std::uint32_t BatchBuckets::number_of_day(std::int64_t day) {
  constexpr std::int64_t kMostDays = 200'000;
  const auto look = [&] {
    const Day first = kFirstDay + kOneDay * static_cast<int>(day);
    return number_of(DayWindow{first, first + kOneDay});
  };
  if (day_numbers_.empty()) first_day_ = day;
  const std::int64_t size = std::ssize(day_numbers_);
  if (day < first_day_ || day >= first_day_ + size) {
    if (std::max(first_day_ + size - day, day - first_day_) > kMostDays) return look();
    const std::int64_t before = day < first_day_ ? first_day_ - day + size : 0;
    day_numbers_.insert(day_numbers_.begin(), static_cast<std::size_t>(before), kUnknown);
    first_day_ -= before;
    day_numbers_.resize(std::max(day_numbers_.size(), static_cast<std::size_t>(day - first_day_ + 1)), kUnknown);
  }
  std::uint32_t& known = day_numbers_[static_cast<std::size_t>(day - first_day_)];
  return known == kUnknown ? known = look() : known;
}

template <class DaysOrInstant>
std::uint32_t BatchBuckets::number_of(DaysOrInstant place) {
  try {
    const std::optional<Bucket> bucket = rule_.counted_bucket(place);
    return bucket ? cells_.bucket_number(*bucket) : kAfterAsOf;
  } catch (const Error&) {  // outside the calendar, or too long
    return kDoubtful;
  }
}

}  // namespace almanac::timeseries
