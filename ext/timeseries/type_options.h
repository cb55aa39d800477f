// period_types, custom_period_types, and the options that say which year a fiscal type follows.
#pragma once

#include <span>
#include <vector>

#include "engine/catalog/input.h"
#include "options/options.h"
#include "timeseries/period_type.h"
#include "timeseries/report_inputs.h"

namespace almanac::timeseries {

OptionList type_options();

// In the order of their columns, and then the same under each of the later `contexts`. The input columns that give
// fiscal ends are appended to `fiscal_end_columns`.
std::vector<PeriodType> define_types(const Options& options, Unit grain, const std::vector<ReportInput>& inputs,
                                     std::span<const TimeContext> contexts,
                                     std::vector<std::size_t>& fiscal_end_columns);

}  // namespace almanac::timeseries
