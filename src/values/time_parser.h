// Times and durations as people type and save them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "values/number.h"
#include "values/time.h"
#include "values/written_time.h"

namespace almanac {

struct ParsedTime {
  Outcome outcome;  // never kNoDigits: a word is no time
  Time time;
};

// Text that is no number is read as a written time in every encoding but kNumber.
ParsedTime parse_any_time(Value value, TimeFormat format, Months months);

// The same, with a short way for plain dates, whose result then stays in registers.
inline ParsedTime parse_time(Value value, TimeFormat format, Months months = Months::kRefused) {
  if (value.is_text() && value.size() == 10 && format.encoding != TimeEncoding::kNumber) {
    if (const Day day = parse_canonical_date(value.bytes()); day != kNoDate) return {Outcome::kOk, {.instant = day}};
  }
  return parse_any_time(value, format, months);
}

// What would make an unreadable value readable.
std::string time_advice(Value value, TimeFormat format);

// '15 minutes', '1.5 hours', '1 day 6 hours', '3 months'. Months have no fixed length, so they are kept apart.
struct CalendarDuration {
  std::int64_t months = 0;
  Duration fixed{0};
};

// Never negative, and at most 10,000 years.
std::optional<CalendarDuration> parse_duration(std::string_view text);

// `instant` plus `times` the duration, months first. Precondition: the instant is a real time and `times` is small.
Instant shift(Instant instant, CalendarDuration duration, int times = 1);

}  // namespace almanac
