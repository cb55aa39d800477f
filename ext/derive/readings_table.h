// What a companion view sees of a window. A view takes no parameters, so while one is evaluated the table
// derive_series_readings holds the readings, and almanac_argument(i) gives the measures.
// At other times they are empty and NULL.
#pragma once

#include <string>
#include <vector>

#include "derive/definition.h"
#include "derive/reading.h"
#include "engine/aggregation/sql_calls.h"
#include "engine/table/family.h"

namespace almanac::derive {

// Shown to the views that this thread evaluates, for as long as the object lives.
class VisibleReadings {
 public:
  // The readings' other columns are their `width` values in `store`. If it `repeats`, the first comes again and again,
  // for a statement that is never reset.
  explicit VisibleReadings(Row shown, Readings window = {}, const RowStore* store = nullptr, std::size_t width = 0,
                           bool repeats = false);
  // One reading, which repeats, so that an uncorrelated subquery is computed once.
  VisibleReadings(Row shown, const TimedReading& reading, Row columns);
  VisibleReadings(const VisibleReadings&) = delete;
  VisibleReadings& operator=(const VisibleReadings&) = delete;
  ~VisibleReadings();

  // Null past the last.
  const TimedReading* at(std::size_t position) const;
  Value other(const TimedReading& reading, std::size_t column, std::vector<Value>& scratch) const;

 private:
  ViewArguments arguments_;
  Readings readings_;
  const RowStore* store_ = nullptr;
  std::size_t width_ = 0;
  Row columns_;
  bool repeats_ = false;
  const VisibleReadings* outer_;
};

// " FROM (SELECT ... FROM derive_series_readings) AS d", with the definition's columns.
std::string from_readings(const SeriesDefinition& definition);

// almanac_argument, under the name by which the views of dates, and all of release 0.1, call it.
Function argument_function();
void install_window_readings(sqlite3* db);

}  // namespace almanac::derive
