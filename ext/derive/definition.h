// The options of derive_series, parsed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "derive/expression.h"
#include "derive/windows.h"
#include "engine/bind/bind_context.h"

namespace almanac::derive {

inline constexpr std::string_view kModule = "derive_series";

// Positions in an input.
struct ReadingColumns {
  std::vector<std::size_t> dimensions;
  std::optional<std::size_t> series;  // set where there are source ids
  std::size_t time = 0;
  std::size_t value = 0;
  std::vector<std::size_t> others;  // that `value` names
};

// Where the derived rows are: in <name>_data, or in the user's table.
struct Target {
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

struct Definition {
  const Input* input = nullptr;
  ReadingColumns columns;
  std::vector<OwnedValue> source_ids;  // as the series column would hold them
  NumberFormat numbers;
  TimeFormat times;
  std::optional<TimeZone> input_zone;
  std::optional<CalendarDuration> max_future;
  std::optional<CalendarDuration> max_wait;

  std::string frequency_text;
  Frequency frequency;
  TimeZone zone;
  WindowRules rules;
  std::optional<DateExpression> start;
  std::optional<DateExpression> end;

  std::vector<std::string> value_names;
  std::vector<ValueExpression> values;
  Recipe recipe;

  Target target;
  // delete_input_data_after, in one of its two forms.
  std::optional<CalendarDuration> kept_duration;
  std::optional<std::int64_t> kept_windows;
  std::string export_sql;
  std::string export_procedure;
  bool track_changes = false;
  std::optional<CalendarDuration> lookback;
  bool live = false;

  std::size_t width() const { return columns.dimensions.size(); }
  std::uint16_t sources() const { return static_cast<std::uint16_t>(std::max<std::size_t>(source_ids.size(), 1)); }
  bool deletes_input() const { return kept_duration || kept_windows; }
  // Is there a value that is more than one measure?
  bool has_sql_values() const {
    return std::ranges::any_of(values, [](const ValueExpression& value) { return !value.measure; });
  }
  // Can the order of readings at one time change a value?
  bool minds_ties() const { return recipe.minds_ties() || has_sql_values(); }
};

OptionList derive_options();

// Also fills in the operator's `schema`.
Definition parse_definition(BindContext& context, Schema& schema);

// The options, with those inside function_info among them.
Options with_function_info(sqlite::Database db, Options options);

bool same_table(const Origin& one, const Origin& other);

}  // namespace almanac::derive
