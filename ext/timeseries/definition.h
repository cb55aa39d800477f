// The options of timeseries, parsed once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/aggregation/measure_set.h"
#include "engine/aggregation/timeline.h"
#include "engine/bind/bind_context.h"
#include "engine/columns/calendar_options.h"
#include "engine/stored/cell_keys.h"
#include "timeseries/period_type.h"
#include "timeseries/report_inputs.h"
#include "timeseries/report_range.h"

namespace almanac::timeseries {

const OptionList& report_options();

enum class BlankRows : std::uint8_t { kDrop, kKeep, kSelected };

// A column of the report that varies with the period.
struct ReportColumn {
  enum class Kind : std::uint8_t { kValue, kDifference, kPercent };

  Kind kind;
  std::size_t measure;
  std::size_t type;
  std::size_t base_type;  // what `type` is compared with; else `type` again
};

// A row holds the dimensions, the other columns, the period and its bounds, the value columns, and `grouping`.
struct ReportDefinition {
  // `sources` are the values of the option input, the main one first.
  ReportDefinition(BindContext& context, const std::vector<Option>& sources);

  // With the calendar's table and the parameters of this read.
  ReportRange range_for(ExecutionContext& context) const;
  std::vector<Collation> collations() const;
  // Its `others` are the other columns, and then the fiscal ends.
  CellColumns cell_columns(std::size_t input) const;

  // Does some aggregate need all of the input before its window?
  bool looks_back(std::size_t input) const;
  // Otherwise a row outside all windows may still give the report a group, or a group its spelling or constants.
  bool only_windows_matter() const {
    const auto is_binary = [](Collation collation) { return collation == Collation::kBinary; };
    return blank_rows == BlankRows::kDrop && others.empty() && fiscal_end_columns.empty() &&
           std::ranges::all_of(collations(), is_binary);
  }
  // Could a TimeColumnCheck find anything?
  bool checks_time_column(std::size_t input) const;

  // "YTD vs LYTD" and "Average amount %".
  std::string type_name(const ReportColumn& column) const;
  std::string measure_name(const ReportColumn& column) const;

  // How many of `types` have columns.
  std::size_t shown_types() const { return types.size() / measures.time_contexts().size(); }
  std::size_t type_of(WindowKind window) const { return window.time_context * shown_types() + window.type; }

  std::size_t period_position() const { return dimensions.size() + others.size(); }
  std::size_t values_position() const { return period_position() + (has_period_bounds ? 3 : 1); }
  std::size_t grouping_position() const { return values_position() + columns.size(); }

  TimeFormat times;
  std::vector<ReportInput> inputs;
  CalendarSource calendar;
  std::vector<Column> dimensions;
  std::vector<std::uint64_t> levels;  // of subtotals
  MeasureSet measures;
  Unit grain;
  std::optional<Duration> period_length;  // of a unit under a day; the grain is then the day
  RangeOptions range;

  std::string period_name;
  bool has_period_bounds;
  bool has_grouping;
  bool whole_windows_only;
  bool blank_as_zero;
  bool has_snapshots;
  BlankRows blank_rows;

  // These two are columns of the first input.
  std::vector<std::size_t> others;
  std::vector<std::size_t> fiscal_end_columns;
  std::vector<PeriodType> types;  // as define_types() gives them
  std::vector<ReportColumn> columns;
  std::vector<std::optional<BalanceEdge>> snapshot_edges;  // by call: of a balance under snapshots=true

 private:
  void check_range() const;
  void require_edges(const ReportRange& resolved) const;
  void check_plans() const;
  void check_clocks(const Options& options) const;
  void define_others(const Options& options);
  void define_balances(const Options& options);
  void define_columns(const Options& options);
  std::pair<std::size_t, std::size_t> compared_types(const Option& pair) const;
};

}  // namespace almanac::timeseries
