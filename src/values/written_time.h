// Dates and timestamps in words and digits, as they stand, before any zone is applied.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "values/time.h"

namespace almanac {

struct WrittenTime {
  Time time;
  std::string abbreviation = {};  // such as EST, where it stands in place of an offset
};

// What a date leaves open. Nothing is guessed.
struct DateConventions {
  DateOrder order = DateOrder::kUnknown;
  int first_year = 0;            // 0: a year has four digits
  bool points_day_first = true;  // whether 03.04.2024 needs no order
};

// `text` has no space around it. A month or a year has the precision of one.
std::optional<WrittenTime> parse_written_time(std::string_view text, DateConventions conventions);

// The same for just YYYY-MM-DD, and for just YYYY-MM-DD HH:MM:SS, several times faster.
inline constexpr Day kNoDate = Day::max();
Day parse_canonical_date(std::string_view text);
std::optional<Time> parse_canonical_timestamp(std::string_view text);

// The parts that a time_pattern shares.
struct ClockTime {
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanosecond = 0;
};
// Takes a midnight to that time of its day. 24:00 is the next midnight, and second 60 the last moment of its minute.
// These two return false for what no clock shows.
bool add_clock(Time& time, ClockTime clock, bool has_fraction);
bool set_offset(Time& time, std::chrono::seconds offset);
bool is_utc_name(std::string_view abbreviation);
// The year that ends in these two digits, among the hundred from first_year.
inline int full_year(int digits, int first_year) { return first_year + (digits + 100 - first_year % 100) % 100; }

}  // namespace almanac
