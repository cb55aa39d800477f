// The second stage of a report: from aggregate states to rows.
#pragma once

#include <memory>
#include <vector>

#include "engine/table/operator.h"
#include "timeseries/input_summary.h"
#include "timeseries/report_layout.h"

namespace almanac::timeseries {

// Precondition: but for a plan's, no summary holds anything from after range.as_of.
std::unique_ptr<RowStream> report_rows(const ReportDefinition& definition, const ReportRange& range,
                                       InputSummaries summaries, ExecutionContext& context,
                                       std::shared_ptr<ReportLayout> layout);

}  // namespace almanac::timeseries
