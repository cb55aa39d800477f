#include "derive/readings/seek_budget.h"

#include <algorithm>
#include <bit>

namespace almanac::derive {

bool SeekBudget::allows_series(IndexSeeker& seeker, std::uint32_t count) {
  constexpr std::int64_t kSeriesCost = 100;
  constexpr std::uint32_t kFewSeries = 32;
  return count < kFewSeries || !std::has_single_bit(count) || seeker.scans_more_than(count * kSeriesCost);
}

void SeekBudget::limit(std::optional<std::int64_t> table_rows) {
  constexpr std::int64_t kShareOfScan = 8;
  left_ = table_rows ? std::optional(std::max(kSmallCost, *table_rows / kShareOfScan)) : std::nullopt;
}

void SeekBudget::start_series(std::uint32_t series, std::uint32_t count) {
  if (series < series_) {
    spent_ = 0;
    next_look_ = kSmallCost;
  }
  series_ = series;
  count_ = count;
}

// The series so far may be the only busy ones, so it foresees no more than some times their cost.
bool SeekBudget::spend(IndexSeeker& seeker, std::int64_t cost) {
  constexpr std::uint32_t kFurthestSight = 16;
  if (left_) return (*left_ -= cost) >= 0;
  spent_ += cost;
  if (spent_ < next_look_) return true;
  next_look_ *= 2;
  return seeker.scans_more_than(spent_ * std::min(count_ / (series_ + 1), kFurthestSight));
}

}  // namespace almanac::derive
