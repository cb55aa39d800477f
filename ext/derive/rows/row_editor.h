// INSERT and DELETE on a derive_series, for the rows of one statement.
#pragma once

#include <optional>
#include <vector>

#include "derive/rows/deriver.h"

namespace almanac::derive {

class RowEditor {
 public:
  explicit RowEditor(const SeriesTable& table)
      : table_(table), graph_(table.connection()), context_(table, false), deriver_(table, graph_, context_) {}

  void apply(const Change& change);

 private:
  void insert(Row row);
  void remove(std::int64_t rowid);
  void check_derivable(Row key, Instant time);

  const SeriesTable& table_;
  SeriesGraph graph_;
  ExecutionContext context_;
  Deriver deriver_;
  std::vector<std::optional<std::int64_t>> first_intact_;  // by series
};

}  // namespace almanac::derive
