// Finds and summarises the rows of a table that meet a lookup's comparisons.
//
// Equalities make a key. Every other comparison is an axis, on which each row and each probe is an interval, and a row
// matches if it ends after the probe starts and starts before the probe ends. The first axis is indexed; the others
// are tested row by row. With one axis, a summary costs O(log n) however many rows match, unless the rows nest and the
// probe is more than a point.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "aggregate/accumulators.h"
#include "aggregate/segment_tree.h"
#include "intervals/timed_rows.h"

namespace almanac {

struct MatchAxis {
  std::vector<Interval> rows;
  bool negated = false;  // for <>: rows and probes are points, and match where they differ

  bool matches(std::uint32_t row, Interval probe) const {
    return (rows[row].to > probe.from && rows[row].from < probe.to) != negated;
  }
};

struct MatchSummary {
  Sum sum;
  std::uint32_t best = kNoRow;  // the least rank

  void merge(const MatchSummary& other) {
    sum.merge(other.sum);
    best = std::min(best, other.best);
  }
};

// What each row brings to one lookup's summary, and the summaries that have been worth keeping.
class MatchSummaries {
 public:
  // By row; NULL or kNoRow for one that does not count. With neither, a row's rank is its number.
  std::vector<Value> numbers;
  std::vector<std::uint32_t> ranks;

  MatchSummary of_row(std::uint32_t row) const {
    MatchSummary one{.best = ranks.empty() ? row : ranks[row]};
    if (!numbers.empty() && !numbers[row].is_null()) one.sum.add(numbers[row]);
    return one;
  }

 private:
  friend class MatchIndex;
  struct Stretches {
    std::vector<Instant> starts;
    std::vector<MatchSummary> summaries;
  };
  // By key.
  std::unordered_map<std::uint32_t, MatchSummary> totals_;
  std::unordered_map<std::uint32_t, SegmentTree<MatchSummary>> trees_;
  std::unordered_map<std::uint32_t, Stretches> stretches_;
};

class MatchIndex {
 public:
  // `keys` is by row, with kNoKey for one that matches nothing.
  MatchIndex(std::vector<std::uint32_t> keys, std::vector<MatchAxis> axes, InterruptCheck& interrupts);

  // `probes` has an interval per axis.
  MatchSummary summarise(std::uint32_t key, std::span<const Interval> probes, MatchSummaries& summaries) const;

  // The index is searched with the first axis's probe.
  const IntervalIndex& index() const { return index_; }

 private:
  MatchSummary in_range(std::uint32_t key, Interval probe, MatchSummaries& summaries) const;
  MatchSummary of_neighbours(std::uint32_t key, Interval probe, MatchSummaries& summaries) const;
  MatchSummary at_point(std::uint32_t key, Instant point, MatchSummaries& summaries) const;

  std::vector<MatchAxis> axes_;
  std::size_t first_tested_ = 1;  // the axes from this one on are tested row by row
  InterruptCheck& interrupts_;
  IntervalIndex index_;
};

}  // namespace almanac
