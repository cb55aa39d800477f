// How the times of one input are spelled, and on whose clock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "values/time.h"
#include "values/time_pattern.h"
#include "zones/time_zone.h"

namespace almanac {

// The options that most inputs do without. They never change once made, so threads may share them.
struct TimeRules {
  int first_year = 0;  // 0: a year of two digits cannot be read
  std::optional<TimePattern> pattern = {};
  std::vector<std::string> missing_words = {};
  std::optional<TimeZone> input_zone = {};  // of a time that has no offset
  std::optional<TimeZone> local_zone = {};  // time_zone, by whose clock an instant falls on a day
  std::string day_zone_name = {};

  // with_rules() sets these. Do 2024-03-05 and 2024-03-05 14:30:00 mean what they say? And in UTC?
  bool keeps_canonical = true;
  bool keeps_canonical_utc = true;

  // The zone whose midnight a bare date stands for. Null for UTC.
  const TimeZone* day_zone() const { return local_zone ? &*local_zone : (input_zone ? &*input_zone : nullptr); }
};

// The format's rules, or the defaults.
const TimeRules& rules_of(const TimeFormat& format);
TimeFormat with_rules(TimeFormat format, TimeRules rules);

// Reads a time with no offset, and a bare date, as UTC.
TimeFormat without_zones(const TimeFormat& format);
// Reads what is written under `format`: timestamps in UTC, and dates that are days of its zone.
TimeFormat result_format(const TimeFormat& format);

// Local days. Each instant lies from the midnight of the day that holds it to before the next midnight.
Instant midnight(Day day, const TimeFormat& format);
Day day_holding(Instant instant, const TimeFormat& format);

// A day as a date, or as its midnight where the encoding has only instants.
Value write_day(Day day, const TimeFormat& format, TimeWriter& writer);

// The first instant after the stretch that `time` stands for: the half-open form of a closed `to`.
Instant end_of(Time time, const TimeFormat& format);

// What a time as it was written means under the rules' zones. Nothing if input_zone does not use its abbreviation.
std::optional<Time> placed(const WrittenTime& written, const TimeRules& rules);

}  // namespace almanac
