// Filters that choose the rows which an operator works on. Unlike any other filter, they change its result.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/filter/filter.h"
#include "engine/filter/row_filter.h"
#include "engine/vtab/filtering_operator.h"

namespace almanac {

// The engine hands it each filter that zooms() on a column for which takes_filters_on() holds, whatever that costs, and
// no other on that column. It must call ExecutionContext::note_filtered() in every read.
class ZoomingOperator : public FilteringOperator {
 public:
};

// An equality with another table's column does not, or the order of a join would decide its rows.
bool zooms(const Filter& filter);

// Tests input rows against the filters on one column. Where SQLite could compare in two ways, either one admits a row.
class Zoom {
 public:
  // `filters` are on a column of `schema` that passes a column of `input` through. The rows hold its `columns`, and
  // that one at `position`.
  Zoom(std::span<const Filter> filters, const Schema& schema, const Input& input, std::vector<std::size_t> columns,
       std::size_t position);

  bool admits(Row row) const;

 private:
  bool is_within(const Filter& range, Value cell) const;

  RowFilter equalities_;
  std::vector<Filter> ranges_;
  std::size_t position_;
  Affinity affinity_;
};

}  // namespace almanac
