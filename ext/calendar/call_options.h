// The options argument of the calendar functions.
#pragma once

#include <string_view>

#include "calendar/calendar.h"
#include "engine/core/connection.h"
#include "options/options.h"

namespace almanac {

// Those of a calendar, those that say how times are spelled, and time_zone.
const OptionList& calendar_function_options();

struct CallOptions {
  Calendar calendar;
  TimeFormat format;
};

// These functions serve in indexes, generated columns and untrusted views, none of which may read a table through them.
// So a calendar table is read only if a running statement that stores no expression has `text` as a literal or, where
// no other statement is running, as a parameter. Otherwise this throws. `is_bound` says that it is known to be one.
CallOptions read_call_options(Connection& connection, std::string_view function, std::string_view text, bool is_bound);

bool names_calendar_table(std::string_view text);

}  // namespace almanac
