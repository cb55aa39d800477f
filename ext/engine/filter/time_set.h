#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/filter/filter.h"
#include "intervals/interval.h"

namespace almanac {

// The times that meet all of a query's conditions on valid_on, in which a date stands for its whole day.
class TimeSet {
 public:
  void assign(std::span<const Filter> conditions, const TimeFormat& format);

  bool overlaps(Interval interval) const;
  // In order, and apart.
  std::span<const Interval> pieces() const { return pieces_; }

  // If an interval that overlaps does so only thanks to a single day, named by = or IN, which was under way when the
  // interval began: the start of that day.
  std::optional<Instant> day_joined_late(Interval interval) const;

 private:
  void intersect(std::vector<Interval>& pieces, std::vector<Interval>& allowed);

  std::vector<Interval> pieces_;
  std::vector<Interval> days_;          // those that = or IN names, in order
  std::vector<Interval> without_days_;  // the pieces if none of them counted
  std::vector<Interval> allowed_;       // by one condition
  std::vector<Interval> allowed_without_days_;
  std::vector<Interval> scratch_;
};

}  // namespace almanac
