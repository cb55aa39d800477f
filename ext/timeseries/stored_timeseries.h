// timeseries under store=true. A cell's time class is its bucket.
#pragma once

#include <memory>

#include "engine/stored/stored_report.h"
#include "timeseries/definition.h"

namespace almanac::timeseries {

// Null unless the options ask for it.
std::unique_ptr<StoredReport> store_timeseries(const Operator& report, const ReportDefinition& definition,
                                               const Options& options);

}  // namespace almanac::timeseries
