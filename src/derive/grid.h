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
};

// 'dd', '15mi' or '15 minutes', from 2000-01-01, or for weeks from the Monday after. Throws for anything else.
Frequency parse_frequency(std::string_view text);

// Months and whole days follow the local clock. Any other length is kept through clock changes.
class Grid {
 public:
  Grid(Frequency frequency, TimeZone zone);

  // Two in a row are equal where the zone skipped a whole day.
  Instant boundary(std::int64_t number) const;
  // The last boundary at or before `time`.
  std::int64_t number_at(Instant time) const;
  // The usual distance between boundaries.
  Duration step() const { return months_ == 0 ? fixed_ : Duration{std::chrono::months{months_}}; }

 private:
  std::int64_t months_;
  Duration fixed_;
  TimeZone zone_;
  Instant origin_;
};

}  // namespace almanac::derive
