// Keys that have turned out to be one member. Each is merged into at most one other, and the links form no cycle.
// Nothing of them is cached, so every connection sees them as they are stored.
#pragma once

#include "keys/key_tables.h"

namespace almanac {

// Keys are in their stored form. A key that is merged into itself is free again, and a new link replaces an old one.
void merge_keys(KeyTables& tables, Value key, Value into);
// Throws if that merge would close a cycle.
void refuse_cycle(KeyTables& tables, Value key, Value into);
// The end of the chain of links. It costs a look-up for each.
OwnedValue survivor_of(KeyTables& tables, Value key);

// Throws if a key is merged into one that the store does not have, and might make for another member.
void require_survivors(KeyTables& tables);
// Throws Damaged for the first fault.
void audit_merges(KeyTables& tables);

}  // namespace almanac
