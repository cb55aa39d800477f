#include "timeseries/batch_cells.h"

#include <algorithm>

namespace almanac::timeseries {

void BatchCells::resize(std::size_t size) {
  for (std::vector<std::uint32_t>* list : {&rows, &buckets, &groups}) list->resize(size);
}

void BatchCells::find_times(const Vector& times, Row zones, bool ignores_others) {
  times_.find(times, zones);
  if (ignores_others) times_.keep_within(reach_, rows);
}

bool BatchCells::find_buckets() {
  const std::span<const std::uint32_t> numbers = times_.numbers();
  resize(rows.size());
  if (rows.size() == numbers.size() && times_.are_all_found()) {
    std::ranges::copy(numbers, buckets.begin());
    return true;
  }
  const std::uint32_t greatest = look_up(numbers, rows, buckets);
  if (greatest != BatchBuckets::kAfterAsOf) return greatest < BatchBuckets::kAfterAsOf;
  keep_rows_if(rows, [&](std::uint32_t row) { return numbers[row] != BatchBuckets::kAfterAsOf; });
  return find_buckets();
}

bool BatchCells::cover(std::span<const std::uint32_t> used) {
  uses_.resize(numbers_.bucket_count());
  if (reached_ == uses_.size()) return true;
  std::uint8_t shared = kCovered | kReached;
  for (const std::uint32_t bucket : used) {
    if (uses_[bucket] == 0) [[unlikely]] {
      const DayWindow days = numbers_.bucket(bucket).days();
      extent_.cover(numbers_.bucket(bucket));
      uses_[bucket] = reach_.meets(days) ? kCovered | kReached : kCovered;
      reached_ += reach_.meets(days) ? 1 : 0;
    }
    shared &= uses_[bucket];
  }
  return (shared & kReached) != 0;
}

std::span<const StateId> BatchCells::find_cells(std::uint32_t group_count) {
  if (!cover(buckets)) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[count] = rows[i];
      groups[count] = groups[i];
      buckets[count] = buckets[i];
      count += (uses_[buckets[i]] & kReached) != 0 ? 1 : 0;
    }
    resize(count);
  }
  cells_.resize(rows.size());
  numbers_.number_all(groups, group_count, buckets, cells_);
  return cells_;
}

}  // namespace almanac::timeseries
