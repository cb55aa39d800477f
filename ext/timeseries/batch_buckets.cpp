#include "timeseries/batch_buckets.h"

#include <algorithm>

#include "values/error.h"

namespace almanac::timeseries {
namespace {

// A division by a constant costs a fraction of any other.
template <std::int64_t kPerDay>
void number_days(std::span<const std::int64_t> counts, Numbering& days, std::span<std::uint32_t> numbers) {
  days.number_all(numbers, [counts](std::size_t row) {
    return static_cast<std::uint64_t>(counts[row] - kFirstDay.time_since_epoch().count() * kPerDay) / kPerDay;
  });
}

}  // namespace

void BatchBuckets::find(const Vector& times) {
  times_ = &times;
  numbers_.resize(times.size());
  counted_ = rule_.reads_plain_times() ? CountedTimes::of(times, rule_.format()) : std::nullopt;
  if (counted_) return find_counted(*counted_);
  if (times.kind() == Vector::Kind::kCodes) return find_by_entries();
  read_times_.resize(times.size());
  row_times_ = read_times_;
  const Row cells = times.values();
  for (std::size_t row = 0; row < cells.size(); ++row) numbers_[row] = number_of_cell(cells[row], read_times_[row]);
}

void BatchBuckets::keep_within(DayWindow reach, std::vector<std::uint32_t>& rows) {
  for (auto bucket = static_cast<std::uint32_t>(are_kept_.size()) + kAfterAsOf; bucket < cells_.bucket_count();
       ++bucket)
    are_kept_.push_back(reach.meets(cells_.bucket(bucket).days()) ? 1 : 0);
  keep_rows_if(rows, [are_kept = are_kept_.data(), numbers = numbers_.data()](std::uint32_t row) {
    return are_kept[numbers[row] - kAfterAsOf] != 0;
  });
}

void BatchBuckets::find_counted(const CountedTimes& counted) {
  constexpr std::int64_t kSeconds = 86'400;
  const std::span<const std::int64_t> counts = times_->numbers();
  switch (kDay / counted.unit) {
    case 1:
      number_days<1>(counts, days_, numbers_);
      break;
    case kSeconds / 60:
      number_days<kSeconds / 60>(counts, days_, numbers_);
      break;
    case kSeconds:
      number_days<kSeconds>(counts, days_, numbers_);
      break;
    case kSeconds * 1000:
      number_days<kSeconds * 1000>(counts, days_, numbers_);
      break;
    default:
      number_days<kSeconds * 1'000'000>(counts, days_, numbers_);
  }
  while (day_numbers_.size() < days_.size()) {
    const Day day = kFirstDay + kDay * static_cast<int>(days_.key(static_cast<std::uint32_t>(day_numbers_.size())));
    day_numbers_.push_back(number_of_days({day, day + kDay}));
  }
  look_up(day_numbers_, numbers_, numbers_);
  for (std::size_t row = 0; times_->types() != nullptr && row < numbers_.size(); ++row)
    numbers_[row] = times_->types()[row] == Type::kNull ? kDoubtful : numbers_[row];
}

void BatchBuckets::find_by_entries() {
  const std::span<std::uint32_t> known = entry_numbers_.of(times_->dictionary());
  const std::span<Time> times = entry_times_.of(times_->dictionary());
  row_times_ = times;
  if (look_up(known, times_->codes(), numbers_) != kUnknown) return;
  for (std::size_t row = 0; row < numbers_.size(); ++row) {
    if (numbers_[row] != kUnknown) continue;
    const Code code = times_->codes()[row];
    if (known[code] == kUnknown) known[code] = number_of_cell(times_->value(row), times[code]);
    numbers_[row] = known[code];
  }
}

std::uint32_t BatchBuckets::number_of_cell(Value cell, Time& time) {
  const std::optional<DayWindow> days = rule_.read_quietly(cell, time);
  if (!days) return kDoubtful;
  return days->to - days->from == kDay ? number_of_day(days->from) : number_of_days(*days);
}

std::uint32_t BatchBuckets::number_of_day(Day day) {
  const std::uint32_t number = days_.number(static_cast<std::uint64_t>((day - kFirstDay).count()));
  if (number == day_numbers_.size()) day_numbers_.push_back(number_of_days({day, day + kDay}));
  return day_numbers_[number];
}

std::uint32_t BatchBuckets::number_of_days(DayWindow days) {
  try {
    const std::optional<Bucket> bucket = rule_.counted_bucket(days);
    return bucket ? cells_.bucket_number(*bucket) : kAfterAsOf;
  } catch (const Error&) {  // outside the calendar, or too long
    return kDoubtful;
  }
}

}  // namespace almanac::timeseries
