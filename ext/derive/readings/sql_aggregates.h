// Runs an aggregate that almanac does not have over a window's readings. While it does, the table
// derive_series_readings holds the aggregate's arguments; at other times it is empty.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "derive/binding/series_expressions.h"
#include "sqlite/database.h"

namespace almanac::derive {

class SqlAggregator {
 public:
  // Throws unless a view in `schema` could call its functions.
  SqlAggregator(sqlite::Database db, const std::string& schema, const SqlAggregate& aggregate);

  // Each of the `arguments` has a value for each of the rows. The result lasts until the next call.
  Value over(std::span<const Row> arguments, std::size_t rows);

 private:
  const SqlAggregate& aggregate_;
  sqlite::Statement statement_;
  OwnedValue result_;
};

void install_window_readings(sqlite3* db);

}  // namespace almanac::derive
