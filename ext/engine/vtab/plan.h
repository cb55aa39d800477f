// Which of a query's constraints an operator takes, and how they travel from planning to reading.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/catalog/schema.h"
#include "engine/filter/filter.h"
#include "engine/scan/scan_plan.h"
#include "sqlite/database.h"
#include "sqlite/virtual_table.h"

namespace almanac {

// What a column that SQLite knows stands for. valid_on and the parameters are declared first, since colUsed tells only
// the first 63 columns apart.
struct DeclaredColumn {
  enum class Kind : std::uint8_t { kValidOn, kParameter, kResult, kArgument };
  Kind kind;
  std::size_t position;  // among those of its kind

  static DeclaredColumn at(const Schema& schema, std::size_t index) {
    const std::size_t leading = schema.leading_columns();
    if (index >= leading + schema.columns.size()) return {Kind::kArgument, index - leading - schema.columns.size()};
    if (index >= leading) return {Kind::kResult, index - leading};
    if (!schema.validity) return {Kind::kParameter, index};
    if (index == (schema.valid_on_first ? 0 : leading - 1)) return {Kind::kValidOn, 0};
    return {Kind::kParameter, schema.valid_on_first ? index - 1 : index};
  }
};

// Fills in `info`. False where a constraint that the table cannot do without is not usable.
// `sorted_column` is that of a SortingOperator.
bool choose_plan(const Schema& schema, std::optional<std::size_t> sorted_column, sqlite3_index_info& info);

// The planner is not told the collation of IN (SELECT x COLLATE ...), nor which equalities are parts of a row value's
// IN. This finds out at a plan's first use, and writes it into `plan`, which must be the text that SQLite keeps.
void complete_plan(sqlite::Database db, std::string_view plan);

// One request for rows.
struct Selection {
  std::uint64_t declared_used = 0;            // SQLite's colUsed
  bool sorted = false;                        // will SQLite sort the rows by columns of this table?
  SortDirection order = SortDirection::kAny;  // by the sorted column, where that is left to this table
  std::vector<Filter> filters;                // on ordinary columns
  std::vector<Filter> times;                  // on valid_on; SQLite does not test these again
  std::vector<std::size_t> retested;          // the filters whose rows need check_row()
  std::vector<OwnedValue> arguments;
  std::vector<std::optional<OwnedValue>> parameters;  // nothing for one that is not bound

  // Takes in a plan and its values, reusing the storage of the last.
  void assign(const Schema& schema, std::string_view plan, sqlite::Arguments values);
  // SQLite tests each part of (a, b) IN (SELECT ...) again, under the affinity of the operator's column alone. Throws
  // if it would so drop a row that may belong.
  void check_row(const Schema& schema, Row row) const;
  bool names(const Schema& schema, std::size_t column) const;
};

}  // namespace almanac
