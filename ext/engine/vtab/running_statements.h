// What the statements under way do, where SQLite does not tell a virtual table.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/operator.h"

namespace almanac {

// Could a statement under way write to what the operator's filters would be passed to? Then its input has to be read
// at once, not key by key. True wherever it cannot tell.
bool may_feed_on_own_output(const Operator& definition);

// Might a statement under way show or test a virtual table's rowid? colUsed has no bit for it.
bool may_name_rowid(sqlite::Database db);

// How SQLite compares one value that it hands to xFilter, where that comes from an IN.
struct InOperand {
  bool of_row_value;      // as in (a, b) IN (SELECT ...)
  std::string collation;  // empty for BINARY
};

// Of the running statements' loop that has this plan, by the position of the value.
std::map<std::size_t, InOperand> in_operands(sqlite::Database db, std::string_view plan, std::size_t values);

// A column of a virtual table that a statement reads.
struct ColumnRead {
  std::size_t column;
  std::optional<std::string> like_pattern;  // the literal, where the value goes straight to a LIKE
};
// In the running statements' loops whose plan begins so. Nothing if there is no such loop to be seen.
std::optional<std::vector<ColumnRead>> columns_read(sqlite::Database db, std::string_view start_of_plan);

}  // namespace almanac
