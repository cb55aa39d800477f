// What a run has to say about whole series and definitions. Doubtful cells are the ReadingSource's to report.
#pragma once

#include "derive/deriver.h"

namespace almanac::derive {

// missing_source, for each id.
void warn_of_empty_input(const SeriesDefinition& definition, Diagnostics& diagnostics);
// missing_source and late_reading.
void warn_about_sources(Deriver& deriver, const SeriesPosition& series, Diagnostics& diagnostics);
// long_gap, if nothing follows the series' first day of readings for a year.
void warn_of_first_gap(Deriver& deriver, const SeriesPosition& series, const SeriesExtent& extent,
                       Diagnostics& diagnostics);

}  // namespace almanac::derive
