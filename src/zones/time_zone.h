// Local time: a fixed offset from UTC, or a zone of the IANA database, in any year.
#pragma once

#include <optional>
#include <string_view>

#include "intervals/interval.h"

namespace almanac {

// A local time is held as the Instant that UTC writes the same way. Copies are cheap, and threads may share one.
class TimeZone {
 public:
  TimeZone() = default;
  explicit TimeZone(Duration offset) : offset_(offset) {}
  // In any letter case. Throws if there is no such zone. A zone is read once in a process.
  static TimeZone named(std::string_view name);

  Duration offset_at(Instant utc) const { return rules_ == nullptr ? offset_ : look_up(utc); }
  Instant to_local(Instant utc) const { return utc + offset_at(utc); }
  // A local time that a clock change repeats or skips is read with the offset from before the change.
  Instant to_utc(Instant local) const;
  // The same, but a skipped time gives the instant of the change.
  Instant first_reaching(Instant local) const;
  // Both passes, if `utc` lies in either pass of a repeated stretch of local time. Otherwise an empty interval.
  Interval repeated_at(Instant utc) const;

  // What an abbreviation such as EST, in any letter case, stands for in this zone: the offset that it had nearest to
  // `local`, in season or not. Nothing if the zone never used it.
  std::optional<Duration> offset_named(std::string_view abbreviation, Instant local) const;

  // Two names for one zone count as two zones.
  bool operator==(const TimeZone&) const = default;

 private:
  struct ZoneRules;

  Duration look_up(Instant utc) const;

  const ZoneRules* rules_ = nullptr;  // null for a fixed offset
  Duration offset_{0};
};

}  // namespace almanac
