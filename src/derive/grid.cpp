#include "derive/grid.h"

#include <string>

#include "calendar/date_parts.h"
#include "values/error.h"
#include "values/text.h"

namespace almanac::derive {

Frequency parse_frequency(std::string_view text) {
  constexpr Day kOrigin{std::chrono::days{10957}};  // 2000-01-01, a Saturday
  const std::string written = to_lower(trim(text));
  const std::optional<CalendarDuration> length =
      parse_duration(!written.empty() && is_letter(written.front()) ? "1" + written : written);
  if (!length || (length->months == 0) == (length->fixed == Duration::zero())) {
    throw Error(describe(Value::of_text(text)) +
                " is not a frequency; write ss, mi, hh, dd, wk, mm, qq or yy, with or without a count above 0, as in "
                "'15mi', or a duration such as '6 hours'");
  }
  const bool in_weeks = written.find('w') != std::string::npos;  // no other unit has the letter
  return {*length, kOrigin + std::chrono::days{in_weeks ? 2 : 0}};
}

BoundaryGrid::BoundaryGrid(Frequency frequency, TimeZone zone, bool wall_clock)
    : months_(frequency.length.months),
      fixed_(frequency.length.fixed),
      step_(frequency.step()),
      zone_(zone),
      origin_(frequency.origin),
      within_days_(fixed_ % std::chrono::days{1} != Duration::zero()) {
  if (!within_days_ || wall_clock) return;
  origin_ = zone_.to_utc(origin_);
  zone_ = {};
}

Instant BoundaryGrid::boundary(std::int64_t number) const {
  const Instant local = shift(origin_, {months_ * number, fixed_ * number});
  // Read with the offset from before the change, a skipped 02:45 would come after 03:00.
  return within_days_ ? zone_.first_reaching(local) : zone_.to_utc(local);
}

std::int64_t BoundaryGrid::number_at(Instant time) const {
  const Instant local = zone_.to_local(time);
  std::int64_t number = months_ != 0 ? floor_divide(month_number(local) - month_number(origin_), months_)
                                     : floor_divide((local - origin_).count(), fixed_.count());
  while (boundary(number) > time) --number;
  while (boundary(number + 1) <= time) ++number;
  return number;
}

}  // namespace almanac::derive
