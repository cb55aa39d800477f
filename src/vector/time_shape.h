// The ways of writing a time as ISO 8601 text that a count can stand for, byte for byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace almanac {

// 2024-03-05, or that with 14:30, 14:30:00, 14:30:00.250 or 14:30:00.250000. A count is of the last digit's unit,
// since 1970-01-01.
struct TimeShape {
  enum class LastDigit : std::uint8_t { kDay, kMinute, kSecond, kMillisecond, kMicrosecond };

  LastDigit last_digit = LastDigit::kDay;
  bool has_t = false;  // in place of the space
  bool has_z = false;

  // The only shape that the text can have. It takes count_of() to say whether it does.
  static std::optional<TimeShape> guess(std::string_view text);

  bool operator==(const TimeShape&) const = default;
  std::size_t text_size() const;
  std::int64_t microseconds_per_count() const;
  std::int64_t counts_per_day() const { return 86'400'000'000 / microseconds_per_count(); }

  // False unless the text has this shape.
  bool count_of(std::string_view text, std::int64_t& count) const;
  // Is it in the years 1 to 9999?
  bool can_write(std::int64_t count) const;
  // Writes text_size() bytes. Precondition: can_write().
  void write(std::int64_t count, char* out) const;
};

}  // namespace almanac
