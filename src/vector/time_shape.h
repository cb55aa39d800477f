// The ways of writing a time as ISO 8601 text that a count can stand for, byte for byte.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace almanac {

// Of the eight characters HH:MM:SS; negative for any others. One that is above its limit in "29:59:59" comes to have
// its high bit set.
inline int seconds_of_clock(const char* text) {
  using Bytes = std::array<std::uint8_t, 8>;
  constexpr auto kMidnight = std::bit_cast<std::uint64_t>(Bytes{'0', '0', ':', '0', '0', ':', '0', '0'});
  constexpr auto kHeadroom = std::bit_cast<std::uint64_t>(Bytes{125, 118, 127, 122, 118, 127, 122, 118});
  std::uint64_t clock = 0;
  std::memcpy(&clock, text, sizeof clock);
  clock ^= kMidnight;
  const auto digits = std::bit_cast<Bytes>(clock);
  const int hour = digits[0] * 10 + digits[1];
  if ((((clock + kHeadroom) | clock) & 0x8080808080808080) != 0 || hour >= 24) return -1;
  return hour * 3600 + digits[3] * 600 + digits[4] * 60 + digits[6] * 10 + digits[7];
}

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
