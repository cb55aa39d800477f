// The whole check of a key store's tables, for PRAGMA integrity_check. It costs O(n log n), in constant memory.
#pragma once

#include "keys/cached_keys.h"
#include "keys/shared_sequence.h"

namespace almanac {

// Throws Damaged for the first fault.
void audit_key_store(KeyTables& tables, const CachedKeys& keys, KeyRules rules, const KeyType& type,
                     SharedSequence& sequence);

}  // namespace almanac
