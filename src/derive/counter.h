// The growth of a meter. A reading above the high so far adds the difference. One at most `dip` below it adds
// nothing. One further below is a reset: the meter has counted up from zero.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "aggregate/accumulators.h"
#include "derive/range_fold.h"
#include "derive/reading.h"

namespace almanac::derive {

// Here and below, `known` holds no blank reading.
class Counter {
 public:
  explicit Counter(double dip) : dip_(dip) {}

  // What the readings from `begin` up to `end` add to a meter that was first read at known[origin]. Readings may be
  // appended to `known` between calls. Precondition: origin <= begin.
  Value growth(Readings known, std::size_t origin, std::size_t begin, std::size_t end);

 private:
  Value next_high(Value high, Value reading) const;
  void add_step(Sum& sum, Value high, Value reading) const;

  double dip_;
  std::vector<Value> highs_;  // after each reading, counted from the first
  RangeFold<Sum> steps_;
};

// Throws unless `setting` is a number of 0 or more.
double dip_of(Value setting);

// The first reading after which the high is the same whatever came before `known`.
std::optional<std::size_t> settling_point(Readings known, double dip);

}  // namespace almanac::derive
