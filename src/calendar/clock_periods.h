// Periods under a day. One begins whenever the clock shows a multiple of their length since midnight, or jumps past
// one. So each day is made of whole periods, and an hour that a zone repeats is two of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "calendar/calendar.h"
#include "intervals/interval.h"
#include "values/time_format.h"

namespace almanac {

// What the option `unit` names.
struct Grain {
  Unit unit = Unit::kDay;
  std::optional<Duration> length = {};  // under a day, which it divides; the unit is then the day

  bool operator==(const Grain&) const = default;
};

// A period is known by its start. Cheap to copy.
class ClockPeriods {
 public:
  // The clock is that of the format's days.
  ClockPeriods(Duration length, TimeFormat format);

  // Of the period that holds the instant.
  Instant start_of(Instant instant) const;
  Instant end_of(Instant instant) const;
  Interval holding(Instant instant) const { return {start_of(instant), end_of(instant)}; }

  // The start of the period so many after the one that begins at `start`. In a zone it takes time for each.
  Instant after(Instant start, std::int64_t count) const;
  // How many periods after the first of two starts the second is. Past `most`, any greater number may be given.
  std::int64_t count_between(Instant start, Instant later, std::int64_t most) const;

  Day day_holding(Instant instant) const { return almanac::day_holding(instant, format_); }
  Instant midnight(Day day) const { return almanac::midnight(day, format_); }
  // The period of another day that holds the same time of the clock as `start`. There is none for a time that the clock
  // shows for the second time, or skips on that day.
  std::optional<Instant> on_day(Instant start, Day day) const;
  // The end of a period at which that day's clock has come as far as it has by the end of this period.
  Instant as_far_into(Day day, Instant start) const;

  // As almanac_time writes it: by the clock of time_zone and with its offset, else in UTC.
  std::string spell(Instant instant) const;
  // The period's last second, or its last tick where a bound has a fraction or the encoding counts such.
  Instant last_of(Instant start) const;
  // All bounds are whole numbers of these.
  Precision precision() const;

 private:
  // The latest time up to `instant` at which a clock with that offset shows a multiple of the length.
  Instant floor(Instant instant, Duration offset) const;
  // The first instant after `before` with another offset than it has. Precondition: `after` has another.
  Instant change_between(Instant before, Instant after) const;
  bool begins_at_change(Instant change) const;
  // If the clock has shown this time before: the instant from which it shows new ones again.
  std::optional<Instant> end_of_repeat(Instant instant) const;

  Duration length_;
  TimeFormat format_;
  TimeZone zone_;
};

}  // namespace almanac
