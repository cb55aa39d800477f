// Which of a query's constraints an operator takes, and how they travel from planning to reading.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/bind/schema.h"
#include "engine/plan/filter.h"
#include "sqlite/virtual_table.h"

namespace almanac {

// Fills in `info`. False where a constraint that the table cannot do without is not usable.
bool choose_plan(const Schema& schema, sqlite3_index_info& info);

// One request for rows.
struct Selection {
  std::uint64_t declared_used = 0;  // SQLite's colUsed
  std::vector<Filter> filters;      // on ordinary columns
  std::vector<Filter> times;        // on valid_on; SQLite does not test these again
  std::vector<OwnedValue> arguments;

  // Takes in a plan and its values, reusing the storage of the last.
  void assign(const Schema& schema, std::string_view plan, sqlite::Arguments values);
  bool names(const Schema& schema, std::size_t column) const;
};

}  // namespace almanac
