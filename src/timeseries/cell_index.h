// A cell is one group in one bucket, and exists only if a row fell in it: memory follows the periods that hold data,
// never the rows or the length of the report. Cells are numbered 0, 1, 2, ..., as aggregate states want them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "timeseries/bucket.h"
#include "values/interrupt_check.h"
#include "values/numbering.h"

namespace almanac::timeseries {

struct CellKey {
  std::uint32_t group;
  Bucket bucket;
};

class CellNumbers {
 public:
  std::uint32_t number(CellKey key) { return numbering_.number(packed(key)); }
  void number_all(std::span<const CellKey> keys, std::span<std::uint32_t> cells) {
    numbering_.number_all(cells, [&](std::size_t i) { return packed(keys[i]); });
  }
  CellKey key(std::uint32_t cell) const {
    const std::uint64_t both = numbering_.key(cell);
    return {static_cast<std::uint32_t>(both), {static_cast<std::uint32_t>(both >> 32)}};
  }
  std::uint32_t size() const { return numbering_.size(); }

 private:
  // The groups of one bucket are neighbours, since they are numbered densely and buckets are not.
  static std::uint64_t packed(CellKey key) { return std::uint64_t{key.bucket.code} << 32 | key.group; }

  Numbering numbering_;
};

// One group's cells, in order of time.
struct GroupCells {
  std::span<const Bucket> buckets;
  std::span<const std::uint32_t> numbers;
};

class CellIndex {
 public:
  CellIndex() = default;
  // Precondition: each cell's group is below `groups`.
  CellIndex(CellNumbers cells, std::uint32_t groups, InterruptCheck& interrupts);

  GroupCells of(std::uint32_t group) const {
    const std::size_t size = starts_[group + 1] - starts_[group];
    return {std::span(buckets_).subspan(starts_[group], size), std::span(numbers_).subspan(starts_[group], size)};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<Bucket> buckets_;
  std::vector<std::uint32_t> numbers_;
};

}  // namespace almanac::timeseries
