// The boundaries of a frequency, numbered from its origin.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "values/time_parser.h"
#include "zones/time_zone.h"

namespace almanac::derive {

struct Frequency {
  CalendarDuration length;  // months or a fixed length, never both
  Instant origin;           // in local time

  // The usual distance between boundaries.
  Duration step() const { return length.months == 0 ? length.fixed : Duration{std::chrono::months{length.months}}; }
};

// 'dd', '15mi' or '15 minutes', from 2000-01-01, or for weeks from the Monday after. Throws for anything else.
Frequency parse_frequency(std::string_view text);

// Months and whole days follow the local clock. Any other length is kept through clock changes, unless `wall_clock`.
class BoundaryGrid {
 public:
  BoundaryGrid(Frequency frequency, TimeZone zone, bool wall_clock = false);

  // Two in a row are equal where the zone skipped the time between them.
  Instant boundary(std::int64_t number) const;
  // The last boundary at or before `time`.
  std::int64_t number_at(Instant time) const;
  Duration step() const { return step_; }

 private:
  std::int64_t months_;
  Duration fixed_;
  Duration step_;
  TimeZone zone_;
  Instant origin_;
  bool within_days_;
};

}  // namespace almanac::derive
