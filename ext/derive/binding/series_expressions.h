// The options of derive_series that hold SQL: value, where, start_date and end_date.
//
//   reading ──formulas of the reading──▶ arguments ──▶ aggregates ──formulas of the window──▶ values
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "derive/binding/series_subquery.h"
#include "derive/value_rules.h"
#include "engine/formulas/row_formulas.h"

namespace almanac::derive {

inline constexpr std::string_view kValueAlias = "datum_value";
inline constexpr std::string_view kTimeAlias = "datum_utc_dt";

// The slots of a formula on one reading. The input's columns follow.
inline constexpr std::size_t kValueSlot = 0;
inline constexpr std::size_t kTimeSlot = 1;
inline constexpr std::size_t kFirstColumnSlot = 2;

// An aggregate that almanac does not have, such as group_concat.
struct SqlAggregate {
  std::string sql;                // with a ? for each argument
  std::vector<NodeId> arguments;  // formulas of the reading
};

// A slot of the formulas of a window.
struct WindowSlot {
  enum class Kind : std::uint8_t {
    kMeasure,       // by its position in the ValueRules
    kSqlAggregate,  // by its position in the SeriesExpressions
    kColumn,        // by its slot in a reading; it must be the same in all of them
  };
  Kind kind;
  std::size_t position;

  bool operator==(const WindowSlot&) const = default;
};

struct DateExpression {
  std::string option;
  std::string sql;
  NodeId formula = 0;
  std::optional<Duration> shift = {};  // set where it adds a fixed length to ? and nothing else
};

struct SeriesExpressions {
  RowFormulas reading = {};
  std::optional<NodeId> where = {};
  std::vector<std::size_t> columns = {};   // of the input, that the formulas name
  std::vector<std::size_t> compared = {};  // those whose collation matters
  std::optional<std::size_t> zone = {};    // among `columns`, where a comparison goes by each series' own clock

  Formulas window = {};
  std::vector<WindowSlot> window_slots = {};
  std::vector<SqlAggregate> sql_aggregates = {};
  std::vector<std::string> names = {};  // of the values
  std::vector<NodeId> values = {};

  Formulas dates = {};  // the only slot is ?
  std::optional<DateExpression> start = {};
  std::optional<DateExpression> end = {};

  std::vector<SeriesSubquery> subqueries = {};
  bool reads_tables = false;
  // What is wrong with the SQL of a series that exists. Its rows can be read, but no more can be derived.
  std::string problem = {};

  // Can the order of readings change a value, other than through a measure?
  bool minds_order() const { return !sql_aggregates.empty(); }
  // Empty without the option.
  std::string end_date() const { return end ? end->sql : ""; }
  // The suffixes of the views that hold the subqueries.
  std::vector<std::string> views() const;
};

}  // namespace almanac::derive
