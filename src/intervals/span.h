// Intervals that remember how their bounds were written, so that a result is written as its inputs were.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "intervals/interval.h"
#include "values/time_format.h"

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
Bound to_bound(Time time, Bounds bounds, const TimeFormat& format);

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

// Writes bounds so that reading them back under result_format() gives the same interval. NULL is unbounded.
// A value lasts until the next call of the same function.
class SpanWriter {
 public:
  SpanWriter(Bounds bounds, TimeFormat format) : bounds_(bounds), format_(std::move(format)) {}

  // Where days are local, a date beside a timestamp in UTC would mislead, so then both become timestamps.
  Span on_one_clock(const Span& span) const { return has_local_days() ? on_one_local_clock(span) : span; }

  Value from(Bound bound);
  Value to(Bound bound);

  // False for the time before 0001-01-01, which a cut at that date leaves over.
  bool holds_time(const Span& span) const {
    return format_.encoding == TimeEncoding::kNumber || span.from.at != kBeginning || span.to.at != Instant{kFirstDay};
  }

 private:
  bool has_local_days() const { return format_.rules && format_.rules->day_zone() != nullptr; }
  Span on_one_local_clock(Span span) const;
  Bound as_written(Bound bound) const;

  Bounds bounds_;
  TimeFormat format_;
  TimeWriter from_writer_;
  TimeWriter to_writer_;
  std::string padded_;
};

}  // namespace almanac
