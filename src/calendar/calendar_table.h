// A company's own fiscal periods, given one by one.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "calendar/calendar.h"

namespace almanac {

struct ListedPeriod {
  PeriodLabel label;
  Day first_day;
  Day last_day;
  int quarter = 0;  // 0: four equal runs of periods, the last of which takes any that are left over
};

class CalendarTable {
 public:
  // In any order. Throws, naming the periods at fault, unless they follow each other in both their days and their
  // numbers, with no gap and no overlap.
  explicit CalendarTable(std::vector<ListedPeriod> periods);

  Day begin() const { return begin_; }
  Day end() const { return end_; }
  // Precondition: a fiscal unit.
  std::shared_ptr<const Division> division(Unit unit) const {
    return divisions_[static_cast<std::size_t>(unit) - static_cast<std::size_t>(Unit::kFiscalWeek)];
  }

 private:
  Day begin_;
  Day end_;
  std::array<std::shared_ptr<const Division>, 4> divisions_;
};

}  // namespace almanac
