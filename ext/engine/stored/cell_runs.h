// The stored cells of one input, as a store of chunks.
//
// A refresh puts its new cells in a run of their own, and merges that with the last runs unless they are much larger,
// as a log-structured merge tree does. So it costs about what its changes do, however they are spread over the groups.
// A run is cut into a few slabs by time, and each slab is in the order of the dimensions. So the zone maps find the
// cells of a leading dimension, and those of a period.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/stored/cell_filter.h"
#include "engine/stored/group_writer.h"
#include "engine/stored/partial_scan.h"
#include "engine/stored/work_limit.h"

namespace almanac {

// Any call may throw MalformedBytes.
class CellRuns {
 public:
  static constexpr std::int64_t kCostOfReading = 250;  // a cell

  using CellVisit = std::function<void(const PartialCell&)>;
  using CellTest = std::function<bool(const PartialCell&)>;

  // With no cells. `leading` is the collation of the first dimension.
  CellRuns(const CellColumns& key, Collation leading);
  CellRuns(const CellColumns& key, Collation leading, const ChunkTable& chunks, std::size_t record);

  const Directory& directory() const { return directory_; }
  bool may_admit(const RowGroup& group, const CellFilter& filter) const;
  static bool may_have_times(const RowGroup& group, std::int64_t least, std::int64_t greatest);
  static bool has_warnings(const RowGroup& group);

  // Visits those that are `wanted`, which sees only their keys, time classes and tags. They last until it returns.
  void read(const RowGroup& group, const CellTest& wanted, const CellVisit& visit) const;
  // Of all the cells.
  Findings warnings() const;

  // Drops the stored cells that are `outdated`, and stores those of `fresh`.
  void fold(const OutdatedCells& outdated, PartialScan& fresh, WorkLimit& limit, ChunkWrites& writes,
            ExecutionContext& context);

 private:
  std::size_t first_to_merge(const std::vector<RowGroup>& groups, std::size_t fresh_bytes) const;
  bool may_hold_any(const RowGroup& group, const OutdatedCells& outdated) const;
  std::vector<std::vector<StateId>> slabs_of(PartialScan& fresh, std::size_t groups) const;
  void write(const PartialCell& cell, Value run, GroupWriter& writer);

  std::size_t dimensions_;
  Collation leading_;
  const ChunkTable* chunks_ = nullptr;
  Directory directory_;
  std::vector<Value> row_;
};

}  // namespace almanac
