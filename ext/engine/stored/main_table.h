// An input's main table: the one each of whose rows gives its rows of the input by itself, whatever else the table
// holds. That is so where the input names the table once, and only filters, computes and joins on the way to it.
//
// A view hides its tables' rowids, so the views down to the main table are written out as one query that passes it up.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/tracking/dependencies.h"

namespace almanac {

struct MainTable {
  Origin table;
  std::string alias;  // by which a query plan knows it
  std::string query;  // the columns of the input, and kRowid

  static constexpr const char* kRowid = "`almanac:row0`";

  // Nothing unless `candidate` can serve as the main table of `input`. All `dependencies` must lie in its schema.
  static std::optional<MainTable> in(sqlite::Database db, const Input& input, const Origin& candidate,
                                     const Dependencies& dependencies);

  // Does SQLite read `input` in the order of this table's rowids?
  bool leads(sqlite::Database db, const Input& input) const;
};

// Of all that decides the order of the rows in these views and operators, beside the rows themselves.
std::uint64_t checksum_of_plans(sqlite::Database db, const Dependencies& dependencies);

}  // namespace almanac
