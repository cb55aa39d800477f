// SQLite's own arithmetic, casts and affinities, for the values that are common and leave no doubt. They are shortcuts
// for nodes of kSql: for any other value SQLite runs the node's text.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "vector/vector.h"

namespace almanac {

// With more digits or places than these, some versions of SQLite do not read text as the nearest real.
inline constexpr std::size_t kSureDigits = 15;
inline constexpr int kSurePlaces = 4;

enum class SqlOperation : std::uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kTruth,
  kNumericAffinity,
  kTextAffinity,
  kCastToInteger,
  kCastToReal,
  kCastToNumeric,
  kCastToText,
};

// With a ? for each operand.
std::string_view sql_of(SqlOperation operation);
std::optional<SqlOperation> operation_in(std::string_view sql);

// Nothing where only SQLite can tell.
std::optional<Value> shortcut(SqlOperation operation, Row operands);
// False where that goes for some row, or the vectors are of other kinds. `out` may borrow from an operand.
bool shortcut(SqlOperation operation, std::span<const Vector* const> operands, Vector& out);

}  // namespace almanac
