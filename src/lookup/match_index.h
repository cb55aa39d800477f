// Finds and aggregates the rows of a table that meet a lookup's comparisons.
//
// Equalities make a key. Every other comparison is an axis, on which each row and each probe is an interval, and a row
// matches if it ends after the probe starts and starts before the probe ends. The first axis is indexed; the others
// are tested row by row. With one axis, an aggregate costs O(log n) however many rows match, unless the rows nest and
// the probe is more than a point.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "intervals/timed_rows.h"
#include "lookup/match_aggregate.h"

namespace almanac {

struct MatchAxis {
  std::vector<Interval> rows;
  bool negated = false;  // for <>: rows and probes are points, and match where they differ

  bool matches(std::uint32_t row, Interval probe) const {
    return (rows[row].to > probe.from && rows[row].from < probe.to) != negated;
  }
};

class MatchIndex {
 public:
  // `keys` is by row, with kNoKey for one that matches nothing.
  MatchIndex(std::vector<std::uint32_t> keys, std::vector<MatchAxis> axes, InterruptCheck& interrupts);

  // `probes` has an interval per axis.
  Value aggregate(std::uint32_t key, std::span<const Interval> probes, MatchAggregate& matches);

  // The index is searched with the first axis's probe.
  const IntervalIndex& index() const { return index_; }

 private:
  // Lists the matches within `probe` on the first axis. False if there are more than `most`.
  bool list_rows(std::uint32_t key, Interval probe, std::span<const Interval> probes, std::size_t most);
  void add_within(std::uint32_t key, Interval probe, std::span<const Interval> probes, MatchAggregate& matches);

  std::vector<MatchAxis> axes_;
  std::size_t first_tested_ = 1;  // the axes from this one on are tested row by row
  InterruptCheck& interrupts_;
  IntervalIndex index_;
  std::vector<std::uint32_t> listed_;
};

}  // namespace almanac
