// The output periods of one read, and their windows over each input.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "engine/filter/filter.h"
#include "timeseries/definition.h"
#include "timeseries/windows.h"

namespace almanac::timeseries {

struct ReportLayout {
  // `input_times` is by input, and may say nothing unless needs_input_times(). Periods that
  // cannot meet `filters`, which are on the period column, are left out at both ends.
  ReportLayout(const ReportDefinition& definition, const ReportRange& range, std::vector<KnownTimes> input_times,
               std::span<const Filter> filters = {});
  // With no periods yet.
  ReportLayout(const ReportDefinition& definition, std::vector<KnownTimes> input_times, const ReportRange& range);

  std::vector<KnownTimes> times;  // by input
  InputExtent extent;             // of all but the plans
  OutputPeriods periods;
  std::vector<PeriodWindows> windows;  // by input
  std::vector<std::string> names;      // by period
  std::vector<std::string> bounds;     // two for each, with period_bounds
};

// Has the input a say in the periods, the windows, or the times of balances?
bool needs_input_times(const ReportDefinition& definition, const ReportRange& range);

// The days of an input that the layout's windows depend on.
DayWindow reach_of(const ReportDefinition& definition, ReportLayout& layout, std::size_t input,
                   InterruptCheck& interrupts);

}  // namespace almanac::timeseries
