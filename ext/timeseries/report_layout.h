// The output periods of one read, and their windows over each input.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "engine/plan/filter.h"
#include "timeseries/definition.h"
#include "timeseries/windows.h"

namespace almanac::timeseries {

struct ReportLayout {
  // `extents` is by input, and those of plans are ignored. They may be empty unless needs_extents(). Periods that
  // cannot meet `filters`, which are on the period column, are left out at both ends.
  ReportLayout(const ReportDefinition& definition, const ReportRange& range, std::span<const InputExtent> extents,
               std::span<const Filter> filters = {});

  OutputPeriods periods;
  std::vector<PeriodWindows> windows;  // by input
  std::vector<std::string> names;      // by period
  std::vector<std::string> bounds;     // two for each, with period_bounds
};

// Has the input a say in the periods or the windows?
bool needs_extents(const ReportDefinition& definition, const ReportRange& range);

// The days of an input that the layout's windows depend on.
DayWindow reach_of(const ReportDefinition& definition, ReportLayout& layout, std::size_t input,
                   InterruptCheck& interrupts);

}  // namespace almanac::timeseries
