// The measures of one window after another, over one stretch of readings.
#pragma once

#include <variant>
#include <vector>

#include "derive/counter.h"
#include "derive/recipe.h"
#include "derive/windows.h"

namespace almanac::derive {

struct Measured {
  Readings readings;   // in the window
  std::int64_t known;  // how many of them are not blank
  bool covered;        // does the curve of a time-weighted measure pass through the window?
  Row measures;
};

class Measurer {
 public:
  // `known` is `all` without its blanks. The last reading holds until `horizon`.
  Measurer(const Recipe& recipe, Readings all, Readings known, Instant horizon);

  // Cheapest for windows in order. The result lasts until the next call.
  Measured measure(const Window& window);

 private:
  struct Basics {
    Sum sum;
    Extremes extremes;

    void merge(const Basics& other) {
      sum.merge(other.sum);
      extremes.merge(other.extremes);
    }
  };
  // Positions in a list of readings.
  struct Edges {
    std::size_t begin = 0;
    std::size_t end = 0;

    void move_to(Readings readings, Interval span);
  };

  Value compute(std::size_t position, const Window& window, const Basics& basics);
  Value weigh(std::size_t position, const Window& window, const Basics& basics);

  const Recipe& recipe_;
  Readings all_;
  Readings known_;
  Instant horizon_;
  bool needs_sum_ = false;
  bool needs_extremes_ = false;
  bool covered_ = false;
  Edges in_all_;
  Edges in_known_;
  RangeFold<Basics> basics_;
  std::vector<std::variant<std::monostate, Curve, Counter>> states_;  // by measure
  std::vector<Value> results_;
};

}  // namespace almanac::derive
