// The area under a series, which runs from each reading to the next as a step or as a straight line.
//
//   previous   o-----+           linear   o__
//                    o------o                ''--o------o
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "aggregate/sliding_aggregates.h"
#include "aggregate/sum.h"
#include "derive/reading.h"
#include "values/time_parser.h"

namespace almanac::derive {

enum class Interpolation : std::uint8_t { kPrevious, kLinear };

// In any letter case. Throws for other names.
Interpolation method_named(std::string_view name);

// The option max_gap.
struct GapLimit {
  std::optional<CalendarDuration> longest;

  bool allows(Instant from, Instant to) const { return !longest || to <= shift(from, *longest); }
};

struct CurveArea {
  Sum value_seconds;
  Duration covered{0};

  void add(Value area, Duration length) {
    covered += length;
    if (length > Duration::zero()) value_seconds.add(area.is_null() ? Value::of_real(NAN) : area);
  }
  Value integral() const { return covered > Duration::zero() ? value_seconds.total() : Value::of_real(0); }
  // Precondition: some time is covered.
  Value mean() const;
};

class Curve {
 public:
  Curve(Interpolation method, GapLimit gap) : method_(method), gap_(gap) {}

  // Under the part of the curve that lies in `interval`. `points` holds no blank reading but outages, and may grow
  // between calls. A value holds until an outage, and under kPrevious the last one until `horizon`.
  CurveArea over(Readings points, Interval interval, Instant horizon);
  // From points[first] to points[last].
  CurveArea between(Readings points, std::size_t first, std::size_t last);
  // Of the readings from `begin` up to `end`, for where they cover no time.
  Value plain_mean(Readings known, std::size_t begin, std::size_t end);

 private:
  struct CurvePiece {
    Value area;  // NULL where there is no curve
    Duration covered{0};
  };

  CurvePiece piece(const TimedReading& from, const TimedReading& to, Interval interval) const;

  Interpolation method_;
  GapLimit gap_;
  std::size_t reached_ = 0;        // by the last call of between()
  std::vector<Value> areas_;       // from each point to the next
  std::vector<Duration> covered_;  // up to each point
  std::vector<Value> values_;
  std::optional<RangeAggregate> total_area_;
  std::optional<RangeAggregate> mean_value_;
};

}  // namespace almanac::derive
