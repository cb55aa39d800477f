// The inputs of a report, and the dimensions that they share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calendar/calendar.h"
#include "engine/aggregation/measure_set.h"
#include "engine/bind/bind_context.h"
#include "timeseries/report_range.h"
#include "values/number.h"

namespace almanac::timeseries {

// input, time, input_unit, time_zone_column and input_covers.
OptionList input_options();

inline constexpr std::string_view kPlanAdvice =
    "input=(table=..., plan=true), and start and end if it is the only input";

struct ReportInput {
  Input& table;
  std::string alias;
  std::size_t time_column;
  NumberFormat numbers;
  TimeFormat times;
  std::optional<Unit> unit = {};  // input_unit
  std::optional<std::size_t> zone_column = {};
  bool is_plan = false;
  std::optional<Option> own_where = {};
  InputExtent covered = {};  // by input_covers, whatever its rows

  std::vector<InputDimension> dimensions = {};
  std::uint64_t lacking = 0;  // the GROUPING mask of the dimensions that it does not have

  const std::string& time_name() const { return table[time_column].name; }
  // Is 2004-05 a fiscal year? A time_pattern says otherwise.
  bool reads_year_spans() const { return unit == Unit::kFiscalYear && !rules_of(times).pattern; }
};

// `sources` are the values of the option input. `times` is what a record does not say for itself.
std::vector<ReportInput> define_inputs(BindContext& context, const std::vector<Option>& sources,
                                       const TimeFormat& times);

// The option input_covers for the input at that position, with a comma before it. Empty for an empty extent.
std::string spell_covers(std::size_t input, const InputExtent& extent, bool under_a_day);

// The result's columns for the option dimensions, each with the input columns that a filter on it could reach.
std::vector<Column> define_dimensions(const Options& options, std::vector<ReportInput>& inputs);

}  // namespace almanac::timeseries
