// The rule behind a Periods.
#pragma once

#include <memory>
#include <optional>

#include "calendar/calendar.h"

namespace almanac {

// Periods checks the ranges: a division is asked only about days that it covers, and about periods that exist or, in
// first_day(), follow the last.
class Division {
 public:
  virtual ~Division() = default;

  virtual Period of(Day day) const = 0;
  virtual Day first_day(Period period) const = 0;
  virtual PeriodLabel label(Period period) const = 0;
  // Precondition: the year is from 0 to 10,000, and the number from 1 to 999.
  virtual std::optional<Period> find(PeriodLabel label) const = 0;
};

std::shared_ptr<const Division> make_division(const Calendar& calendar, Unit unit);

}  // namespace almanac
