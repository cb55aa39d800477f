// A report whose output periods a front end has chosen, as a model does for a question.
#pragma once

#include <vector>

#include "engine/bind/front_end.h"
#include "timeseries/input_summary.h"
#include "timeseries/report_layout.h"

namespace almanac::timeseries {

// Must the first and last day of all the inputs be known before any is summarised?
bool needs_extent_first(const ReportDefinition& definition, const ReportRange& range, const AskedPeriods& asked);

// Throws for a type that makes no sense for those periods. Where the inputs have been summarised by then, periods under
// a day that hold no cell of `summaries` are left out.
ReportLayout asked_layout(const AskedPeriods& asked, const ReportDefinition& definition, const ReportRange& range,
                          std::vector<KnownTimes> times, const InputSummaries& summaries, InterruptCheck& interrupts);

}  // namespace almanac::timeseries
