#include "vector/time_shape.h"

#include <algorithm>
#include <array>

#include "values/text.h"
#include "values/time.h"
#include "values/written_time.h"

namespace almanac {
namespace {

constexpr std::size_t kDateSize = 10;
// These two are by TimeShape::LastDigit.
constexpr std::array<std::size_t, 5> kShapeSizes{kDateSize, 16, 19, 23, 26};
constexpr std::array<std::int64_t, 5> kCountLengths{86'400'000'000, 60'000'000, 1'000'000, 1000, 1};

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
  if (text[kDateSize] != (has_t ? 'T' : ' ')) return false;
  const std::string_view clock = text.substr(kDateSize + 1, text.size() - kDateSize - (has_z ? 2 : 1));
  if (last_digit == LastDigit::kMinute) {
    const std::array<char, 8> whole{clock[0], clock[1], clock[2], clock[3], clock[4], ':', '0', '0'};
    const int seconds = seconds_of_clock(whole.data());
    count = count * 1440 + seconds / 60;
    return seconds >= 0;
  }
  const int seconds = seconds_of_clock(clock.data());
  count = count * 86'400 + seconds;
  if (seconds < 0 || last_digit == LastDigit::kSecond) return seconds >= 0;
  for (const char digit : clock.substr(9)) {
    if (!is_digit(digit)) return false;
    count = count * 10 + (digit - '0');
  }
  return clock[8] == '.';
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
