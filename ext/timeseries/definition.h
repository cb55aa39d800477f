// The options of timeseries, parsed once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/columns/calendar_options.h"
#include "timeseries/cells.h"
#include "timeseries/period_type.h"
#include "timeseries/sheet.h"

namespace almanac::timeseries {

// All but `input`, which the function takes as an argument.
OptionList report_options();

// The option start or end.
struct Edge {
  enum class Kind : std::uint8_t { kFirst, kLast, kGiven };
  Kind kind;
  std::optional<Option> option = {};
};

enum class BlankRows : std::uint8_t { kDrop, kKeep, kSelected };

// An input column that measures take their values from. It is read once, however many do.
struct Source {
  std::size_t column;
  bool counted;  // for a distinct count, and so not as a number

  bool operator==(const Source&) const = default;
};

struct Definition {
  explicit Definition(BindContext& context);

  // Is all that a group's rows depend on, beside the group's own input, in the options?
  bool is_self_contained() const;
  bool has_as_of() const { return as_of.has_value() || as_of_last; }
  // The first and last output period, given the input's, which count only where the options say first or last.
  // Throws past the limit on their number.
  std::pair<Period, Period> output_range(const Calendar& loaded, Period first, Period last) const;

  // "YTD vs LYTD" and "Average amount %".
  std::string type_name(const Series& column) const;
  std::string measure_name(const Series& column) const;

  Input& input;
  NumberFormat numbers;
  TimeFormat times;
  CalendarSource calendar;

  std::vector<std::size_t> dimensions;
  std::vector<std::size_t> others;
  std::size_t period_column;
  std::vector<std::size_t> fiscal_end_columns;
  std::vector<std::uint64_t> levels;  // of subtotals
  bool has_grouping;

  Unit grain;
  Edge start{Edge::Kind::kFirst};
  Edge end{Edge::Kind::kLast};
  bool slashed = false;  // 2024/08
  std::optional<Day> as_of;
  bool as_of_month = false;  // it was given as one
  bool as_of_last = false;
  bool whole_windows_only;
  BlankRows blank_rows;

  std::vector<PeriodType> types;
  std::vector<Source> sources;
  std::vector<Cells::Measure> measures;
  std::vector<std::string> measure_names;
  std::vector<Series> series;

 private:
  void define_measures(const Options& options);
  void define_others(const Options& options);
  void define_range(const Options& options);
  void define_series(const Options& options);
  void compare(const Option& pair);
};

}  // namespace almanac::timeseries
