#include "vector/time_shape.h"

#include <algorithm>
#include <array>

#include "values/time.h"
#include "values/written_time.h"

namespace almanac {
namespace {

constexpr std::size_t kDateSize = 10;
// These two are by TimeShape::LastDigit.
constexpr std::array<std::size_t, 5> kShapeSizes{kDateSize, 16, 19, 23, 26};
constexpr std::array<std::int64_t, 5> kCountLengths{86'400'000'000, 60'000'000, 1'000'000, 1000, 1};

// Each digit of a clock is below the one here.
constexpr std::string_view kClockLimits = "3A:6A:6A.AAAAAA";
constexpr bool is_mark(char limit) { return limit == ':' || limit == '.'; }
constexpr int base_of(char limit) { return limit == 'A' ? 10 : limit - '0'; }

}  // namespace

std::optional<TimeShape> TimeShape::guess(std::string_view text) {
  if (text.size() <= kDateSize) return text.size() == kDateSize ? std::optional(TimeShape{}) : std::nullopt;
  const bool ends_in_z = text.back() == 'Z';
  const auto found = std::find(kShapeSizes.begin() + 1, kShapeSizes.end(), text.size() - (ends_in_z ? 1 : 0));
  if (found == kShapeSizes.end()) return std::nullopt;
  return TimeShape{static_cast<LastDigit>(found - kShapeSizes.begin()), text[kDateSize] == 'T', ends_in_z};
}

std::size_t TimeShape::text_size() const { return kShapeSizes[static_cast<std::size_t>(last_digit)] + (has_z ? 1 : 0); }
std::int64_t TimeShape::microseconds_per_count() const { return kCountLengths[static_cast<std::size_t>(last_digit)]; }

bool TimeShape::count_of(std::string_view text, std::int64_t& count) const {
  if (text.size() != text_size() || (has_z && text.back() != 'Z')) return false;
  const Day day = parse_canonical_date(text.substr(0, kDateSize));
  count = day.time_since_epoch().count();
  if (day == kNoDate || last_digit == LastDigit::kDay) return day != kNoDate;
  const std::string_view clock = text.substr(kDateSize + 1, text.size() - kDateSize - (has_z ? 2 : 1));
  bool fits = text[kDateSize] == (has_t ? 'T' : ' ') && (clock[0] < '2' || clock[1] < '4');
  std::int64_t within_day = 0;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kClockLimits.size(); ++i) {
    if (i == clock.size()) break;
    const char limit = kClockLimits[i];
    const auto digit = static_cast<unsigned char>(clock[i] - '0');
    fits &= is_mark(limit) ? clock[i] == limit : digit < base_of(limit);
    if (!is_mark(limit)) within_day = within_day * base_of(limit) + digit;
  }
  count = count * counts_per_day() + within_day;
  return fits;
}

bool TimeShape::can_write(std::int64_t count) const {
  return count >= kFirstDay.time_since_epoch().count() * counts_per_day() &&
         count < (kLastDay.time_since_epoch().count() + 1) * counts_per_day();
}

void TimeShape::write(std::int64_t count, char* out) const {
  const Instant instant{Duration{count * microseconds_per_count()}};
  TimeWriter writer;
  const std::string_view full =
      last_digit == LastDigit::kDay ? writer.date(day_of(instant)) : writer.timestamp(instant);
  // The writer leaves out a fraction's zeros, three or six at a time.
  constexpr std::string_view kZeros = "0000-00-00 00:00:00.000000";
  const std::size_t size = kShapeSizes[static_cast<std::size_t>(last_digit)];
  kZeros.copy(out, size);
  full.copy(out, size);
  if (has_t) out[kDateSize] = 'T';
  if (has_z) out[size] = 'Z';
}

}  // namespace almanac
