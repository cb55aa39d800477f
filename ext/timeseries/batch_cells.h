// From the rows of a batch to their cells, step by step: find_times(), find_buckets(), the groups, find_cells().
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "aggregate/function.h"
#include "timeseries/batch_buckets.h"
#include "timeseries/report_range.h"

namespace almanac::timeseries {

class BatchCells {
 public:
  // A row outside `reach` widens `extent`, but gets no cell. The references must outlive this object.
  BatchCells(BucketRule& rule, DayWindow reach, CellNumbers& cells, InputExtent& extent)
      : reach_(reach), numbers_(cells), extent_(extent), times_(rule, cells) {}

  // As BatchBuckets::find(). It may also take out the rows that are surely out of reach.
  void find_times(const Vector& times, Row zones, bool ignores_others);
  const BatchBuckets& times() const { return times_; }
  // Takes out the rows after as_of. False if the caller must go through the rows, since some time is doubtful.
  bool find_buckets();
  // Takes out the rows that are out of reach. Each group is below `group_count`.
  std::span<const StateId> find_cells(std::uint32_t group_count);
  // Widens the extent by the buckets of these numbers. Returns whether all are within reach.
  bool cover(std::span<const std::uint32_t> used);
  // Of all three lists.
  void resize(std::size_t size);

  // Those that count, and for each its bucket's number and its group.
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> buckets;
  std::vector<std::uint32_t> groups;

 private:
  enum BucketUse : std::uint8_t { kCovered = 1, kReached = 2 };

  DayWindow reach_;
  CellNumbers& numbers_;
  InputExtent& extent_;
  BatchBuckets times_;
  std::vector<std::uint8_t> uses_;  // by the number of a bucket
  std::size_t reached_ = 0;         // how many of them are both
  std::vector<StateId> cells_;
};

}  // namespace almanac::timeseries
