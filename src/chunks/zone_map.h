// What is known of a chunk's values without reading it.
#pragma once

#include "values/arena.h"
#include "values/value.h"

namespace almanac {

// Bounds on the values that are not NULL, in the order of compare() under BINARY. Long ones are cut short.
struct ZoneMap {
  Value least;     // NULL if all the values are
  Value greatest;  // NULL if there is no bound

  // Its bytes are kept in `arena`.
  static ZoneMap of(Row values, Arena& arena);

  bool may_hold_at_least(Value value) const {
    return !least.is_null() && (greatest.is_null() || compare(greatest, value) >= 0);
  }
  bool may_hold_at_most(Value value) const { return !least.is_null() && compare(least, value) <= 0; }
  bool may_hold_between(Value low, Value high) const { return may_hold_at_least(low) && may_hold_at_most(high); }
  bool may_hold(Value value) const { return may_hold_between(value, value); }
};

}  // namespace almanac
