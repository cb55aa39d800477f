// Turns comparisons of values into a MatchAxis. The table's distinct values get the odd coordinates, in order, and
// any other value the even one between its neighbours.
//
//   values         10      20      50
//   coordinates  0  1   2   3   4   5   6         low=10, high=20 is [1, 4); the probe 15 is [2, 3)
#pragma once

#include <cstdint>
#include <vector>

#include "lookup/match_index.h"
#include "values/arena.h"

namespace almanac {

// A row matches if its `low` is below the probe's `ceiling`, and its `high` above the probe's `floor`.
// With one side only, or none for <>, low is high and floor is ceiling.
struct AxisRule {
  enum class Side : std::uint8_t { kAbsent, kOrEqual, kStrict };
  Side below = Side::kAbsent;
  Side above = Side::kAbsent;
  Collation collation = Collation::kBinary;
  bool rows_are_points = true;
  bool probes_are_points = true;

  bool is_inequality() const { return below == Side::kAbsent && above == Side::kAbsent; }
};

class Scale {
 public:
  explicit Scale(AxisRule rule) : rule_(rule) {}
  const AxisRule& rule() const { return rule_; }

  // The next row. Values compare as in ORDER BY, so the caller must keep blanks from matching.
  void add(Value low, Value high);
  // After the last row. Sets the key of a row that no probe can match to kNoKey.
  MatchAxis finish(std::span<std::uint32_t> keys, InterruptCheck& interrupts);

  Interval probe(Value floor, Value ceiling) const;

 private:
  Interval place(Value first, Value last, bool is_point) const;
  Instant coordinate(Value value) const;

  AxisRule rule_;
  Arena arena_;
  std::vector<Value> cells_;  // per row: low, and unless rows are points, high
  std::vector<Value> marks_;
};

}  // namespace almanac
