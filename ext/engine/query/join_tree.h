// The order in which the engine goes through a query that is taken apart. The root is the main table, and each other
// table is a dimension of the one that holds its key:
//
//   line ── orders ── buyer ── country      country shrinks buyer, and buyer shrinks orders, before a line is read
//       └── part
//
// Whether a dimension really has one row for each key shows only when it is read.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/query/flat_query.h"

namespace almanac {

struct JoinTree {
  struct KeyPair {
    NodeId fact;
    NodeId own;
    Collation collation;
  };
  using Conditions = std::vector<const QueryCondition*>;

  std::size_t table;
  Conditions filters = {};  // on this table alone
  std::vector<JoinTree> dimensions = {};

  // Of a dimension.
  std::vector<KeyPair> keys = {};
  Conditions matching = {};  // what else a row of a LEFT JOIN must meet, to be found
  Conditions then = {};      // what the rows above can be tested for, once it is joined

  // With those below it.
  TableSet tables() const;
};

// `outputs` are those that will be read. The tree points into the query.
JoinTree plan_joins(const FlatQuery& query, std::span<const NodeId> outputs, sqlite::Database db);

}  // namespace almanac
