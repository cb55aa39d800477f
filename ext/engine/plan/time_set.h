#pragma once

#include <span>
#include <vector>

#include "engine/plan/filter.h"
#include "intervals/interval.h"

namespace almanac {

// The times that meet all of a query's conditions on valid_on, in which a date stands for its whole day.
class TimeSet {
 public:
  void assign(std::span<const Filter> conditions, TimeFormat format);

  bool overlaps(Interval interval) const;
  // In order, and apart.
  std::span<const Interval> pieces() const { return pieces_; }

 private:
  void intersect();

  std::vector<Interval> pieces_;
  std::vector<Interval> allowed_;  // by one condition
  std::vector<Interval> scratch_;
};

}  // namespace almanac
