// The area under a series, which runs from each reading to the next as a step or as a straight line.
//
//   previous   o-----+           linear   o__
//                    o------o                ''--o------o
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "aggregate/accumulators.h"
#include "derive/range_fold.h"
#include "derive/reading.h"
#include "values/time_parser.h"

namespace almanac::derive {

enum class Method : std::uint8_t { kPrevious, kLinear };

// In any letter case. Throws for other names.
Method method_named(std::string_view name);

// The option max_gap.
struct GapLimit {
  std::optional<CalendarDuration> longest;

  bool allows(Instant from, Instant to) const { return !longest || to <= shift(from, *longest); }
};

struct Area {
  Sum value_seconds;
  Duration covered{0};

  void merge(const Area& other) {
    value_seconds.merge(other.value_seconds);
    covered += other.covered;
  }
  Value integral() const { return covered > Duration::zero() ? value_seconds.total() : Value::of_real(0); }
  // Precondition: some time is covered.
  Value mean() const;
};

class Curve {
 public:
  Curve(Method method, GapLimit gap) : method_(method), gap_(gap) {}

  // Under the part of the curve that lies in `interval`. `known` holds no blank reading, and may grow between calls.
  // Under kPrevious its last value holds until `horizon`.
  Area over(Readings known, Interval interval, Instant horizon);
  // From known[first] to known[last].
  Area between(Readings known, std::size_t first, std::size_t last);

 private:
  void add_stretch(Area& area, const Reading& from, const Reading& to, Interval interval) const;

  Method method_;
  GapLimit gap_;
  RangeFold<Area> stretches_;
};

}  // namespace almanac::derive
