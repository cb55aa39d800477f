// Evaluates value, start_date and end_date where they need SQL. That SQL runs only as companion views:
//
//   CREATE VIEW name_value AS SELECT (value), ... FROM (SELECT number AS datum_value, ... FROM derive_series_readings)
//   d CREATE VIEW name_start AS SELECT (start_date)         and name_end
//
// A view takes no parameters. While one is evaluated, derive_series_readings holds the window's readings, and
// derive_series_argument(i) gives its measures, or the time that ? stands for. At other times they are empty and NULL.
#pragma once

#include <optional>
#include <span>

#include "derive/derived_series.h"
#include "derive/measurer.h"

namespace almanac::derive {

inline constexpr std::size_t kMostOtherColumns = 64;

class Formulas {
 public:
  // Makes the views, and throws unless each gives what its option calls for.
  static void create(const DerivedSeries& table);

  explicit Formulas(const DerivedSeries& table) : table_(table) {}
  Formulas(const Formulas&) = delete;
  Formulas& operator=(const Formulas&) = delete;

  // They refer to this object.
  Windows windows();

  // `others` holds the row of each reading's other columns.
  void evaluate(const Measured& window, const RowStore& others, std::span<OwnedValue> values);

 private:
  DateRule rule(const DateExpression& expression, const char* suffix, sqlite::Statement& statement);

  const DerivedSeries& table_;
  sqlite::Statement start_;
  sqlite::Statement end_;
  sqlite::Statement value_;
  bool aggregates_ = false;  // does the SQL of some value go through the readings?
};

Function argument_function();
void install_window_readings(sqlite3* db);

}  // namespace almanac::derive
