// Local time: a fixed offset from UTC, or a zone of the system's IANA database, in any year.
#pragma once

#include <memory>
#include <string_view>

#include "intervals/interval.h"

namespace almanac {

// A local time is held as the Instant that UTC writes the same way. An object remembers its last look-up, so threads
// must not share one.
class TimeZone {
 public:
  TimeZone() = default;
  explicit TimeZone(Duration offset) : offset_(offset) {}
  // In any letter case. Throws if the system knows no such zone.
  static TimeZone named(std::string_view name);

  Instant to_local(Instant utc) const { return utc + offset_at(utc); }
  // A local time that a clock change repeats or skips is read with the offset from before the change.
  Instant to_utc(Instant local) const;

  // Two names for one zone count as two zones.
  bool operator==(const TimeZone& other) const;

 private:
  struct Rules;

  Duration offset_at(Instant utc) const {
    if (!in_force_.contains(utc)) look_up(utc);
    return offset_;
  }
  void look_up(Instant utc) const;

  std::shared_ptr<const Rules> rules_;
  mutable Interval in_force_;
  mutable Duration offset_{0};
};

}  // namespace almanac
