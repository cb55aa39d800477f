#include "vector/counted_times.h"

#include "values/time_format.h"

namespace almanac {

std::optional<CountedTimes> CountedTimes::of(const Vector& cells, const TimeFormat& format) {
  using enum TimeShape::LastDigit;
  const TimeEncoding::Kind encoding = format.encoding.kind;
  if (cells.kind() == Vector::Kind::kTimes && encoding != TimeEncoding::kNumber) {
    const TimeShape shape = cells.shape();
    const bool is_canonical = !shape.has_z && (shape.last_digit == kDay || shape.last_digit == kSecond);
    if (format.rules && !(is_canonical && format.rules->keeps_canonical_utc)) return std::nullopt;
    const Precision precision = shape.last_digit == kDay
                                    ? Precision::kDay
                                    : (shape.last_digit <= kSecond ? Precision::kSecond : Precision::kTick);
    return CountedTimes{{.precision = precision, .has_offset = shape.has_z}, Duration{shape.microseconds_per_count()}};
  }
  const bool in_seconds = encoding == TimeEncoding::kUnixSeconds;
  if (cells.kind() != Vector::Kind::kIntegers || format.rules ||
      (!in_seconds && encoding != TimeEncoding::kUnixMilliseconds))
    return std::nullopt;
  const TimeShape shape{in_seconds ? kSecond : kMillisecond};
  if (!shape.can_write(cells.bounds().least) || !shape.can_write(cells.bounds().greatest)) return std::nullopt;
  return CountedTimes{{.precision = in_seconds ? Precision::kSecond : Precision::kTick, .has_offset = true},
                      Duration{shape.microseconds_per_count()}};
}

}  // namespace almanac
