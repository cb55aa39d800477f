// The options of derive_series, parsed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "derive/binding/series_expressions.h"
#include "derive/windows.h"
#include "engine/bind/bind_context.h"
#include "engine/tracking/dependencies.h"
#include "values/row_zones.h"

namespace almanac::derive {

inline constexpr std::string_view kModule = "derive_series";

// Positions in an input.
struct ReadingColumns {
  std::vector<std::size_t> dimensions;
  std::optional<std::size_t> series;  // set where there are source ids
  std::optional<std::size_t> zone;
  std::size_t time = 0;
  std::size_t value = 0;
  std::vector<std::size_t> others;  // that `value` and `where` name
};

// Where the derived rows are: in <name>_data, or in the user's table.
struct OutputTable {
  const Input* input = nullptr;
  bool is_own = true;
  std::vector<std::size_t> columns;   // the dimensions, the time, the values
  std::optional<std::size_t> rowid;   // unless the table has none
  std::optional<std::size_t> series;  // the column that holds `series_id`
  OwnedValue series_id;
  TimeFormat times;

  // The SQL condition for the rows under `series_id`, however it is spelled. Precondition: `series` is set.
  std::string own_rows() const;
};

struct SeriesDefinition {
  const Input* input = nullptr;
  ReadingColumns columns;
  std::vector<OwnedValue> source_ids;  // as the series column would hold them
  NumberFormat numbers;
  TimeFormat times;
  std::optional<NumberFormat> outages;  // with outage_values as its missing_values
  Instant min_time = kBeginning;
  std::optional<CalendarDuration> max_future;

  std::string frequency_text;
  Frequency frequency;
  TimeZone zone;
  bool wall_clock = false;
  WindowRules edges;
  bool sets_edges = false;  // does an option say whether a window includes its start or its end?

  std::vector<std::string> value_names;
  SeriesExpressions expressions;
  std::vector<std::string> sql_options;  // their texts
  bool reads_other_tables = false;
  ValueRules rules;

  OutputTable target;
  // delete_input_data_after, in one of its two forms.
  std::optional<CalendarDuration> kept_duration;
  std::optional<std::int64_t> kept_windows;
  std::string export_sql;
  std::string export_procedure;
  bool track_changes = true;
  std::optional<CalendarDuration> lookback;
  bool live = false;

  std::size_t width() const { return columns.dimensions.size(); }
  std::uint16_t sources() const { return rules.sources; }
  const std::string& time_name() const { return (*input)[columns.time].name; }
  bool reads_table() const { return input->origin() && input->origin()->type == "table"; }
  TimeZone input_zone() const { return rules_of(times).input_zone.value_or(TimeZone()); }
  // For times that are not the input's: those of options, arguments and derived rows.
  TimeFormat plain_times() const { return {times.date_order, times.encoding}; }
  // <name>_data holds its times as text, whatever the time_format in which they are shown.
  bool converts_times() const { return target.times.encoding != times.encoding; }
  bool deletes_input() const { return kept_duration || kept_windows; }
  // Can the order of readings at one time, or in a repeated hour, change a value?
  bool minds_ties() const {
    return rules.minds_ties() || expressions.minds_order() || rules_of(times).input_zone ||
           (outages && rules.borrows());
  }
};

// Also fills in the operator's `schema`.
SeriesDefinition parse_definition(BindContext& context, Schema& schema);

}  // namespace almanac::derive
