// A query that is taken apart: with its views and subqueries written out, what is left is some tables, conditions on
// their columns, and the expressions to give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/connection.h"
#include "engine/query/query_table.h"
#include "measures/formulas.h"

namespace almanac {

// A bit for each table of a query.
using TableSet = std::uint64_t;
constexpr TableSet only_table(std::size_t table) { return TableSet{1} << table; }

struct QuerySlot {
  // In place of a column: 1, and so NULL where a LEFT JOIN has found no row.
  static constexpr std::size_t kPresence = SIZE_MAX;

  std::size_t table;
  std::size_t column;
  NodeId node = 0;
};

// One of the terms that AND joins.
struct QueryCondition {
  NodeId node;
  std::string written;
  std::string sql = {};                   // nearly the same on the tables' own columns, for estimates
  std::optional<std::size_t> outer = {};  // the table whose LEFT JOIN it belongs to
};

struct FlatQuery {
  // `sql` is a SELECT that SQLite accepts, and `parameters` are its ?1, ?2, ... Throws an Error such as "it has
  // GROUP BY" unless the query only picks columns, computes, filters and joins.
  FlatQuery(Connection& connection, const std::string& sql, Row parameters);

  TableSet tables_of(NodeId node) const;

  Formulas formulas;  // a slot's position is in `slots`
  std::vector<QuerySlot> slots;
  std::vector<QueryTable> tables;
  std::vector<QueryCondition> conditions;
  std::vector<NodeId> outputs;
  std::size_t fallible_outputs = 0;  // none after these can raise an error

  // The query with a subquery in the place of each view and common table. Empty if it has none.
  std::string written_out;
};

}  // namespace almanac
