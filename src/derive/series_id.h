// An untyped column holds the id 7 as an integer or, after the shell's .import, as text. Both name one series.
#pragma once

#include <span>
#include <vector>

#include "values/number.h"
#include "values/text.h"
#include "values/value.h"

namespace almanac::derive {

// The spelling by which ids are compared: an integer's digits, or else the id itself.
inline OwnedValue id_text(Value id) {
  std::int64_t whole = id.is_integer() ? id.integer() : 0;
  if (!id.is_integer() && !(id.is_real() && whole_number(id.real(), whole))) return OwnedValue(id);
  return OwnedValue(Value::of_text(literal(Value::of_integer(whole))));
}

inline bool same_id(Value a, Value b, Collation collation) {
  return compare(id_text(a).get(), id_text(b).get(), collation) == 0;
}

inline std::vector<Value> values_of(std::span<const OwnedValue> key) {
  std::vector<Value> values;
  for (const OwnedValue& value : key) values.push_back(value.get());
  return values;
}

// How a column of this affinity may hold the id.
inline std::vector<OwnedValue> spellings_of(Value id, Affinity affinity) {
  std::vector<OwnedValue> spellings{OwnedValue(id)};
  const OwnedValue other = id.is_text() ? OwnedValue(with_numeric_affinity(id)) : id_text(id);
  if (affinity == Affinity::kNone && other.get().type() != id.type() && same_id(id, other.get(), Collation::kBinary)) {
    spellings.push_back(other);
  }
  return spellings;
}

}  // namespace almanac::derive
