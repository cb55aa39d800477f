// Intervals that remember how their bounds were written, so that a result is written as its inputs were.
#pragma once

#include <cstdint>
#include <string>

#include "intervals/interval.h"

namespace almanac {

// A place between two instants: where one interval ends, the next may start.
struct Bound {
  enum class Kind : std::uint8_t {
    kWritten,  // a time, or a blank, which is kBeginning or kForever
    kFar,      // a `to` in the year 9999: unbounded, and `at` is the time as written
    kAbsent,   // the `to` of an input that has no such column, and so no say in how "forever" is written
  };

  Instant at;
  Precision precision = Precision::kDay;
  Kind kind = Kind::kWritten;

  Instant instant() const { return kind == Kind::kFar ? kForever : at; }
};

inline Bound from_bound(Time time) { return {time.instant, time.precision}; }
Bound to_bound(Time time, Bounds bounds, TimeEncoding encoding);

// Of two bounds at one instant these choose by spelling alone, so that the order of rows never shows in a result:
// a date before a timestamp, a blank before the year 9999.
Bound earlier_bound(Bound a, Bound b);
Bound later_bound(Bound a, Bound b);

// The default is all time.
struct Span {
  Bound from{kBeginning};
  Bound to{kForever, Precision::kDay, Bound::Kind::kAbsent};

  Interval interval() const { return {from.at, to.instant()}; }

  // Where bounds tie, this one's spelling stays.
  Span shared_with(const Span& other) const {
    const bool ends_sooner = other.to.instant() < to.instant() || to.kind == Bound::Kind::kAbsent;
    return {other.from.at > from.at ? other.from : from, ends_sooner ? other.to : to};
  }
};

// Writes bounds so that reading them back under the same options gives the same interval. NULL is unbounded.
// A value lasts until the next call of the same function.
class SpanWriter {
 public:
  SpanWriter(Bounds bounds, TimeEncoding encoding) : bounds_(bounds), encoding_(encoding) {}

  Value from(Bound bound);
  Value to(Bound bound);

  // False for the time before 0001-01-01, which a cut at that date leaves over.
  bool holds_time(const Span& span) const {
    return encoding_ == TimeEncoding::kNumber || span.from.at != kBeginning || span.to.at != Instant{kFirstDay};
  }

 private:
  Bounds bounds_;
  TimeEncoding encoding_;
  TimeWriter from_writer_;
  TimeWriter to_writer_;
  std::string padded_;
};

}  // namespace almanac
