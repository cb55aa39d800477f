// Times and durations as people type and save them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "values/number.h"
#include "values/time.h"
#include "values/time_format.h"
#include "values/written_time.h"

namespace almanac {

struct ParsedTime {
  Outcome outcome;  // never kNoDigits: a word is no time, unless it means no value
  Time time;
};

// Whether a value may stand for more than a day.
enum class Months : std::uint8_t { kRefused, kAllowed, kAndYears };

// Text that is no number is read as a written time in every encoding but kNumber. Blank too are 0000-00-00, the
// infinities and the words of missing_values.
ParsedTime parse_any_time(Value value, const TimeFormat& format, Months months);

// The same, with a short way for plain dates, whose result then stays in registers.
inline ParsedTime parse_time(Value value, const TimeFormat& format, Months months = Months::kRefused) {
  if (value.is_text() && value.size() == 10 && format.encoding.kind != TimeEncoding::kNumber &&
      (!format.rules || format.rules->keeps_canonical_utc)) {
    if (const Day day = parse_canonical_date(value.bytes()); day != kNoDate) return {Outcome::kOk, {.instant = day}};
  }
  return parse_any_time(value, format, months);
}

// Does parse_time find it blank? Ask this, and not Value::is_blank, of a cell that should hold a time.
bool is_blank_time(Value value, const TimeFormat& format);
// Instant::max() for infinity and Instant::min() for -infinity.
std::optional<Instant> infinite_time(Value value);

// What would make an unreadable value readable.
std::string time_advice(Value value, const TimeFormat& format);
// The options that would, where the value is a time that could mean several; else empty.
std::string missing_time_options(Value value, const TimeFormat& format);

// '15 minutes', '1.5 hours', '1 day 6 hours', '3 months'. Months have no fixed length, so they are kept apart.
struct CalendarDuration {
  std::int64_t months = 0;
  Duration fixed{0};
};

// Never negative, and at most 10,000 years.
std::optional<CalendarDuration> parse_duration(std::string_view text);

// `instant` plus `times` the duration, months first. Precondition: `times` is from -100 to 100.
Instant shift(Instant instant, CalendarDuration duration, int times = 1);

}  // namespace almanac
