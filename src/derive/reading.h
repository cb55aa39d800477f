#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "intervals/interval.h"
#include "values/value.h"

namespace almanac::derive {

// A time and a number, in 24 bytes, since a run may hold millions.
class TimedReading {
 public:
  enum class Kind : std::uint8_t {
    kBlank,
    kInteger,
    kReal,
    kOutage,    // blank, and ends the curve
    kFiltered,  // fails the option where: it only shows how far its source has come
  };

  // `number` is an integer, a real, or NULL for a blank reading. `nanoseconds` are those past the microsecond.
  TimedReading(Instant time, Value number, std::uint16_t source = 0, std::uint32_t row = 0, unsigned nanoseconds = 0)
      : time_(time),
        bits_(number.is_real() ? std::bit_cast<std::int64_t>(number.real()) : number.integer()),
        row_(row),
        source_(source),
        tag_(static_cast<std::uint16_t>(nanoseconds << kKindBits | static_cast<unsigned>(number.type()))) {
    assert(!number.has_bytes());
  }

  Instant time() const { return time_; }
  int nanoseconds() const { return tag_ >> kKindBits; }
  bool precedes(const TimedReading& other) const {
    return time_ < other.time_ || (time_ == other.time_ && nanoseconds() < other.nanoseconds());
  }
  Kind kind() const { return static_cast<Kind>(tag_ & kKindMask); }
  bool is_blank() const { return kind() != Kind::kInteger && kind() != Kind::kReal; }
  Value value() const {
    if (kind() == Kind::kReal) return Value::of_real(std::bit_cast<double>(bits_));
    return kind() == Kind::kInteger ? Value::of_integer(bits_) : Value{};
  }
  // Which of the pooled sources it comes from.
  std::uint16_t source() const { return source_; }
  // Where its other columns are kept.
  std::uint32_t row() const { return row_; }

  // Precondition: a kind that has no number.
  void mark_as(Kind kind) {
    assert(kind != Kind::kInteger && kind != Kind::kReal);
    tag_ = static_cast<std::uint16_t>((tag_ & ~kKindMask) | static_cast<unsigned>(kind));
  }
  void move_by(Duration distance) { time_ += distance; }

 private:
  static constexpr unsigned kKindBits = 3;
  static constexpr unsigned kKindMask = (1U << kKindBits) - 1;
  static_assert(static_cast<Type>(Kind::kInteger) == Type::kInteger && static_cast<Type>(Kind::kReal) == Type::kReal);

  Instant time_;
  std::int64_t bits_;
  std::uint32_t row_;
  std::uint16_t source_;
  std::uint16_t tag_;  // the nanoseconds, then the kind
};

// In order of time, and within one time in input order.
using Readings = std::span<const TimedReading>;

// How many are earlier than `time`.
inline std::size_t count_before(Readings readings, Instant time) {
  const auto after =
      std::ranges::partition_point(readings, [&](const TimedReading& reading) { return reading.time() < time; });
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

// `readings` without those that are `unwanted`; kept in `storage` if there are any.
template <class Unwanted>
Readings without(Readings readings, std::vector<TimedReading>& storage, const Unwanted& unwanted) {
  if (std::ranges::none_of(readings, unwanted)) return readings;
  storage.clear();
  std::ranges::remove_copy_if(readings, std::back_inserter(storage), unwanted);
  return storage;
}

inline Readings without_blanks(Readings readings, std::vector<TimedReading>& storage) {
  return without(readings, storage, [](const TimedReading& reading) { return reading.is_blank(); });
}

// The readings of each of `count` sources; kept in `storage` if there is more than one.
inline std::vector<Readings> by_source(Readings readings, std::size_t count,
                                       std::vector<std::vector<TimedReading>>& storage) {
  if (count == 1) return {readings};
  storage.assign(count, {});
  for (const TimedReading& reading : readings) storage[reading.source()].push_back(reading);
  return {storage.begin(), storage.end()};
}

}  // namespace almanac::derive
