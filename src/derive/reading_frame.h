// A time-weighted measure or a meter's growth over the readings in a window frame, which knows nothing beyond them.
// A result costs amortised O(1) while the frame's readings arrived in order of time, and else a sort of the frame.
#pragma once

#include <cassert>
#include <vector>

#include "derive/meter.h"
#include "derive/value_rules.h"

namespace almanac::derive {

class ReadingFrame {
 public:
  explicit ReadingFrame(const WindowMeasure& measure) : measure_(measure), curve_(measure.method, {}) {
    if (!measure.is_weighted()) meter_.emplace(measure.meter);
  }

  // Precondition: it is not blank.
  void add(TimedReading reading);
  // Takes away the one that was added first. Precondition: there is one.
  void remove() {
    assert(begin_ < readings_.size());
    ++begin_;
  }
  Value result();

 private:
  WindowMeasure measure_;
  std::vector<TimedReading> readings_;
  std::size_t begin_ = 0;
  std::size_t ordered_from_ = 0;
  Curve curve_;
  std::optional<Meter> meter_;
};

}  // namespace almanac::derive
