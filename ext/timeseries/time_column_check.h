// Doubts that no single cell raises, but only a time column as a whole:
//
//   - under input_unit=fiscal_year, 2004-05 is the year that starts in 2004, but beside 2004-06 it may well be May;
//   - a plan's 2024-04-01 is a day, but if all its dates are the first of a month, they may well stand for months.
#pragma once

#include <cstddef>

#include "engine/core/diagnostics.h"
#include "timeseries/definition.h"
#include "timeseries/windows.h"
#include "values/value.h"

namespace almanac::timeseries {

// For one pass over an input.
class TimeColumnCheck {
 public:
  TimeColumnCheck(const ReportDefinition& definition, std::size_t input)
      : input_(definition.inputs[input]), is_open_(definition.checks_time_column(input)) {}

  // Takes a row's time. Throws once it has had both a span of years and a month that is none.
  void add(Value cell) {
    if (is_open_) input_.reads_year_spans() ? add_span_or_month(cell) : add_day_of_plan(cell);
  }
  bool is_open() const { return is_open_; }
  // After the last row. Rejects a plan by the firsts of months, if a window holds only a part of such a month.
  void finish(PeriodWindows& windows, Diagnostics& diagnostics, InterruptCheck& interrupts) const;

 private:
  void add_span_or_month(Value cell);
  void add_day_of_plan(Value cell);

  const ReportInput& input_;
  bool is_open_;  // could more rows still raise a doubt?
  OwnedValue span_;
  OwnedValue month_;
  DayWindow months_ = {};  // of the plan
};

}  // namespace almanac::timeseries
