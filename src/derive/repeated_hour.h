// Local times that a clock change repeats. A logger writes them in order, so its clock steps back once:
//
//   written   01:45  02:15  02:45  02:15  02:45  03:15
//   pass             first  first  second second
#pragma once

#include <functional>
#include <span>

#include "derive/reading.h"
#include "zones/time_zone.h"

namespace almanac::derive {

// `repeated` holds the positions in `readings`, ascending, of those whose local time is repeated. They are in input
// order, and were all read as the first pass. Moves those of the second pass there, for each source and each clock
// change by itself. Where order cannot tell, they stay, and `in_doubt` gets the first of them.
void place_second_passes(std::span<TimedReading> readings, std::span<std::size_t> repeated, const TimeZone& zone,
                         const std::function<void(const TimedReading&)>& in_doubt);

}  // namespace almanac::derive
