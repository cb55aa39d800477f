// When the rows of an input of intervals count: at the last instant of each window in which they are valid.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "intervals/span.h"
#include "model/fact_times.h"

namespace almanac::model {

class WindowEnds {
 public:
  // `last_periods` are as in ScanRequest, of days or of the `clock`. The rows' bounds are read under `format`.
  WindowEnds(std::vector<Instant> last_periods, std::optional<Duration> clock, TimeFormat format, bool is_closed);

  // For both, `zone` has the row's own, in which its dates are days too. It must outlive this object.
  std::span<const FactTime> within(const Span& span, const TimeFormat& zone);
  // Those of its bounds that are not open, for the extent.
  std::vector<FactTime> bounds_of(const Span& span, const TimeFormat& zone) const;

 private:
  Interval in_zone(const Span& span, const TimeFormat& zone) const;

  std::vector<Instant> last_periods_;
  std::optional<Duration> clock_;
  TimeFormat format_;
  bool is_closed_;
  std::map<const TimeFormat*, std::vector<FactTime>> ends_;
};

}  // namespace almanac::model
