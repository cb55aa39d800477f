// A cell is one group in one bucket, and exists only if a row fell in it: memory follows the periods that hold data,
// never the rows or the length of the report. Cells are numbered 0, 1, 2, ..., as aggregate states want them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "aggregate/cell_list.h"
#include "timeseries/bucket.h"
#include "values/interrupt_check.h"
#include "values/numbering.h"
#include "vector/tuple_numbering.h"

namespace almanac::timeseries {

struct CellKey {
  std::uint32_t group;
  Bucket bucket;
};

class CellNumbers {
 public:
  // Buckets have numbers too, whether or not they have cells.
  std::uint32_t bucket_number(Bucket bucket);
  Bucket bucket(std::uint32_t number) const { return buckets_[number]; }
  std::uint32_t bucket_count() const { return static_cast<std::uint32_t>(buckets_.size()); }

  std::uint32_t number(CellKey key);
  // By the numbers of the buckets. Each group is below `group_count`.
  void number_all(std::span<const std::uint32_t> groups, std::uint32_t group_count,
                  std::span<const std::uint32_t> buckets, std::span<std::uint32_t> cells);
  CellKey key(std::uint32_t cell) const { return {cells_.part(cell, 0), buckets_[bucket_number_of(cell)]}; }
  std::uint32_t bucket_number_of(std::uint32_t cell) const { return cells_.part(cell, 1); }
  std::uint32_t size() const { return cells_.size(); }

 private:
  Numbering bucket_numbers_;
  std::vector<Bucket> buckets_;
  std::uint32_t group_count_ = 0;
  TupleNumbering cells_{2};  // the groups of one bucket are neighbours, since rows often come in order of time
};

// One group's cells, in order of time.
struct GroupCells {
  std::span<const Bucket> buckets;
  std::span<const std::uint32_t> numbers;
};

class CellIndex {
 public:
  CellIndex() = default;
  // Precondition: each cell's group is below `groups`, and its bucket is among `buckets`, which are in order.
  CellIndex(CellNumbers cells, std::uint32_t groups, std::span<const Bucket> buckets, InterruptCheck& interrupts);

  // Its buckets are positions in those.
  CellList of(std::uint32_t group) const {
    const std::size_t size = starts_[group + 1] - starts_[group];
    return {std::span(buckets_).subspan(starts_[group], size), std::span(numbers_).subspan(starts_[group], size)};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> buckets_;
  std::vector<std::uint32_t> numbers_;
};

}  // namespace almanac::timeseries
