// Zones that are not known until a query runs: the value of a parameter, or a cell of time_zone_column.
#pragma once

#include <optional>
#include <string>

#include "values/time_format.h"
#include "values/value.h"

namespace almanac {

// `format`, with that zone for its time_zone.
TimeFormat on_clock(const TimeFormat& format, const std::optional<TimeZone>& zone);

// A cell of time_zone_column in one spelling: a name, a number of hours, or empty for a blank.
std::string zone_name(Value cell);
// Throws unless that is a zone.
TimeZone zone_from(const std::string& name);

}  // namespace almanac
