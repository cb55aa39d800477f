// An ordinary table or an operator under a query. One that is named twice is two of these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/catalog/input.h"
#include "sqlite/database.h"

namespace almanac {

struct QueryTable {
  QueryTable(sqlite::Database db, Origin table, std::string its_alias);

  bool is_operator() const { return origin.type == "virtual"; }
  // Under its own name or a column's.
  bool is_rowid(std::size_t column) const;
  // No fewer than it has, at the price of two seeks. Nothing for a table that has no rowid.
  std::optional<std::uint64_t> most_rows(sqlite::Database db) const;

  Origin origin;
  std::string alias;
  std::vector<Column> columns;  // the last is the rowid, if it has one
  Relation relation;            // with those columns
  std::vector<std::size_t> primary_key;
  bool has_rowid_alias = false;
  bool is_outer = false;  // on the right of a LEFT JOIN
};

}  // namespace almanac
