// The second stage of a report: from aggregate states to rows.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/core/operator.h"
#include "timeseries/input_summary.h"
#include "timeseries/report_layout.h"

namespace almanac::timeseries {

// What the first stage gives. But for a plan's, no summary holds anything from after as_of.
struct SummarizedInputs {
  InputSummaries summaries;
  std::shared_ptr<ReportLayout> layout;
};

// Runs the first stage for the calls that are set. It is called again if a row depends on an unused measure.
using Summarize = std::function<SummarizedInputs(const std::vector<bool>& calls)>;

std::unique_ptr<RowStream> report_rows(const ReportDefinition& definition, const ReportRange& range,
                                       const Summarize& summarize, ExecutionContext& context);

}  // namespace almanac::timeseries
