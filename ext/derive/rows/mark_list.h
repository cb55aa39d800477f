// How far delete_input_data_after has deleted. The marks lie beside the readings, and outlive every definition:
//
//   almanac_retention(input, series, deleted_before, PRIMARY KEY (input, series))
//
// `series` is a JSON object of the columns and values that pick the rows, {} for all. A blob or a fraction in it is
// written as its SQL literal. The marks on the rows of a derive_series go where those go: they are in its <name>_meta,
// under 'expired <series>'.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/catalog/input.h"
#include "engine/core/connection.h"
#include "values/time.h"

namespace almanac::derive {

struct StoredMark {
  std::string series;
  std::vector<std::string> names;
  std::vector<OwnedValue> values;
  Instant time;
};

// The marks on one table, or on one derive_series.
class MarkList {
 public:
  MarkList(Connection& connection, Origin table);

  // Those whose JSON lies in one of the ranges.
  using Range = std::pair<std::string, std::string>;
  std::vector<StoredMark> read(std::span<const Range> ranges) const;
  std::vector<StoredMark> read() const { return read(std::array{Range{"", "~"}}); }
  void set(std::string_view series, Instant time);
  void remove(std::string_view series) const;
  // Takes over those that are under a name which the table had.
  void adopt(const std::string& former_name) const;

 private:
  bool exists() const;
  std::string holder_sql() const { return sqlite::qualified(table_.schema, holder_); }

  sqlite::Database db_;
  Origin table_;
  bool is_series_;
  std::string holder_;
  sqlite::Statement set_;
};

}  // namespace almanac::derive
