#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "intervals/interval.h"
#include "values/value.h"

namespace almanac::derive {

// A time and a number, in 24 bytes, since a run may hold millions.
class Reading {
 public:
  // `number` is an integer, a real, or NULL for a blank reading.
  Reading(Instant time, Value number, std::uint16_t source = 0, std::uint32_t row = 0)
      : time_(time),
        bits_(number.is_real() ? std::bit_cast<std::int64_t>(number.real()) : number.integer()),
        row_(row),
        source_(source),
        type_(number.type()) {}

  Instant time() const { return time_; }
  bool is_blank() const { return type_ == Type::kNull; }
  Value value() const {
    if (type_ == Type::kReal) return Value::of_real(std::bit_cast<double>(bits_));
    return is_blank() ? Value{} : Value::of_integer(bits_);
  }
  // Which of the pooled sources it comes from.
  std::uint16_t source() const { return source_; }
  // Where its other columns are kept.
  std::uint32_t row() const { return row_; }

 private:
  Instant time_;
  std::int64_t bits_;
  std::uint32_t row_;
  std::uint16_t source_;
  Type type_;
};

// In order of time, and within one time in input order.
using Readings = std::span<const Reading>;

// How many are earlier than `time`.
inline std::size_t count_before(Readings readings, Instant time) {
  const auto after =
      std::ranges::partition_point(readings, [&](const Reading& reading) { return reading.time() < time; });
  return static_cast<std::size_t>(after - readings.begin());
}

// The same, in time that grows only with the distance from `hint`, an earlier answer.
inline std::size_t count_before(Readings readings, Instant time, std::size_t hint) {
  if (hint > 0 && readings[hint - 1].time() >= time) return count_before(readings.first(hint), time);
  constexpr std::size_t kNear = 16;
  for (const std::size_t near = std::min(hint + kNear, readings.size()); hint < near; ++hint) {
    if (readings[hint].time() >= time) return hint;
  }
  std::size_t stride = kNear;
  for (; hint + stride < readings.size() && readings[hint + stride].time() < time; stride *= 2) hint += stride;
  return hint + count_before(readings.subspan(hint, std::min(stride, readings.size() - hint)), time);
}

inline Readings within(Readings readings, Interval interval) {
  readings = readings.first(count_before(readings, interval.to));
  return readings.subspan(count_before(readings, interval.from));
}

}  // namespace almanac::derive
