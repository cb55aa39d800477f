// A time-weighted measure or a meter's growth over the readings in a window frame, which knows nothing beyond them.
// A result costs amortised O(1) while the frame's readings arrived in order of time, and else a sort of the frame.
#pragma once

#include <vector>

#include "derive/counter.h"
#include "derive/recipe.h"

namespace almanac::derive {

class Frame {
 public:
  explicit Frame(Measure measure) : measure_(measure), curve_(measure.method, {}), counter_(measure.dip) {}

  const Measure& measure() const { return measure_; }

  // Precondition: it is not blank.
  void add(Reading reading);
  // Takes away the one that was added first. Precondition: there is one.
  void remove() { ++begin_; }
  Value result();

 private:
  Measure measure_;
  std::vector<Reading> readings_;
  std::size_t begin_ = 0;
  std::size_t ordered_from_ = 0;
  Curve curve_;
  Counter counter_;
  RangeFold<Sum> sum_;
};

}  // namespace almanac::derive
