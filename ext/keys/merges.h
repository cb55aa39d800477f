// Keys that have turned out to be one member. Each is merged into at most one other, and the links form no cycle.
#pragma once

#include <cstdint>
#include <utility>

#include "keys/key_tables.h"

namespace almanac {

// The first key, from `start` on, for which next() gives NULL. A cycle comes back to the key that was marked at the
// last power of two.
template <class Next>
OwnedValue follow_links(Value start, const Next& next) {
  OwnedValue key(start);
  OwnedValue marked(start);
  for (std::uint64_t steps = 1;; ++steps) {
    OwnedValue further = next(key.get());
    if (further.get().is_null()) return key;
    key = std::move(further);
    if (compare(key.get(), marked.get()) == 0)
      throw Damaged("the merges of the key " + describe(start) + " form a cycle");
    if ((steps & (steps - 1)) == 0) marked.assign(key.get());
  }
}

// Throws if a key is merged into one that the store does not have, and might make for another member.
void require_survivors(KeyTables& tables);
// Throws Damaged for the first fault.
void audit_merges(KeyTables& tables);

}  // namespace almanac
