// How periods are written and typed.
#pragma once

#include <optional>
#include <string>

#include "calendar/calendar.h"

namespace almanac {

std::string spell_day(Day day);

// Precondition, for both: a unit other than the day.
std::string spell_label(Unit unit, PeriodLabel label);
// Goes by the form alone: the calendar may have no such period.
std::optional<PeriodLabel> parse_label(Unit unit, Value cell);

// The first year of 2004-05, 2018/19, FY2018-19 or 2018/2019.
std::optional<int> parse_year_span(Value cell);

// Seven digits: 2024007 may be the seventh fiscal period of 2024, or its seventh day.
bool is_period_or_ordinal_date(Value cell);

}  // namespace almanac
