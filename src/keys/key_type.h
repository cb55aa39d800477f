// What a store's keys look like, and which one comes next.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "values/time.h"
#include "values/value.h"

namespace almanac {

struct IntegerType {
  std::string_view name;
  std::int64_t least;
  std::int64_t greatest;

  // "tinyint (0 to 255)"
  std::string describe() const;
};

inline constexpr IntegerType kBigInt{"bigint", INT64_MIN, INT64_MAX};
inline constexpr IntegerType kInt{"int", INT32_MIN, INT32_MAX};
inline constexpr IntegerType kSmallInt{"smallint", INT16_MIN, INT16_MAX};
inline constexpr IntegerType kTinyInt{"tinyint", 0, UINT8_MAX};

struct KeyType {
  enum class Kind : std::uint8_t { kAutoIncrement, kDatabaseUnique, kGuid };

  Kind kind = Kind::kAutoIncrement;
  IntegerType integers = kBigInt;
  std::int64_t first = 1;
  std::int64_t increment = 1;

  bool is_guid() const { return kind == Kind::kGuid; }
  // Could a store of this type hold the value as a key?
  bool admits(Value key) const;
  // A key as people save it, such as '17' or a UUID in capitals, in the form that is stored. Throws if it is none.
  OwnedValue read(Value written) const;
  // The integer after `previous`, or the first. Throws when they have run out.
  std::int64_t after(std::optional<std::int64_t> previous) const;
};

// A UUID of version 7 (RFC 9562), with the fraction of the millisecond in its rand_a field.
std::string uuid_v7(Instant now, std::array<char, 8> random);

}  // namespace almanac
