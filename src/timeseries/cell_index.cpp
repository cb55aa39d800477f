#include "timeseries/cell_index.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <numeric>
#include <utility>

namespace almanac::timeseries {

std::uint32_t CellNumbers::bucket_number(Bucket bucket) {
  const std::uint32_t number = bucket_numbers_.number(
      bucket.is_under_a_day() ? bucket.code : std::uint64_t{bucket.length()} << 32 | bucket.code / Bucket::kMostDays);
  if (number == buckets_.size()) buckets_.push_back(bucket);
  return number;
}

std::uint32_t CellNumbers::number(CellKey key) {
  const std::uint32_t bucket = bucket_number(key.bucket);
  std::uint32_t cell = 0;
  number_all({&key.group, 1}, key.group + 1, {&bucket, 1}, {&cell, 1});
  return cell;
}

void CellNumbers::number_all(std::span<const std::uint32_t> groups, std::uint32_t group_count,
                             std::span<const std::uint32_t> buckets, std::span<std::uint32_t> cells) {
  group_count_ = std::max(group_count_, group_count);
  cells_.widen(std::array{group_count_, bucket_count()});
  cells_.number_all(std::array{groups, buckets}, cells);
}

CellIndex::CellIndex(CellNumbers cells, std::uint32_t groups, std::span<const Bucket> buckets,
                     InterruptCheck& interrupts)
    : starts_(groups + std::size_t{1}) {
  for (std::uint32_t cell = 0; cell < cells.size(); ++cell) {
    assert(cells.key(cell).group < groups);
    ++starts_[cells.key(cell).group];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::uint32_t> positions(cells.bucket_count());
  for (std::uint32_t number = 0; number < positions.size(); ++number) {
    const auto found = std::ranges::lower_bound(buckets, cells.bucket(number).code, {}, &Bucket::code);
    positions[number] = static_cast<std::uint32_t>(found - buckets.begin());
  }
  std::vector<std::pair<std::uint32_t, std::uint32_t>> sorted(cells.size());
  for (std::uint32_t cell = cells.size(); cell-- > 0;) {
    interrupts.poll();
    sorted[--starts_[cells.key(cell).group]] = {positions[cells.bucket_number_of(cell)], cell};
  }
  cells = {};

  buckets_.reserve(sorted.size());
  numbers_.reserve(sorted.size());
  for (std::uint32_t group = 0; group < groups; ++group) {
    const std::span own = std::span(sorted).subspan(starts_[group], starts_[group + 1] - starts_[group]);
    std::ranges::sort(own, {}, [](const auto& entry) { return entry.first; });
    for (const auto& [bucket, cell] : own) {
      interrupts.poll();
      buckets_.push_back(bucket);
      numbers_.push_back(cell);
    }
  }
}

}  // namespace almanac::timeseries
