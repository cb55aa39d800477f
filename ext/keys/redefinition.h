#pragma once

#include "keys/business_key.h"
#include "keys/key_tables.h"
#include "keys/key_type.h"
#include "keys/shared_sequence.h"

namespace almanac {

struct KeyStoreDefinition {
  KeyRules rules;
  KeyType type;
  Value unknown_key;
};

// For almanac_redefine: fits the tables that `before` has filled to the definition `after`. Throws, naming the option,
// if a business key would get another key, or none.
void adapt_key_tables(KeyTables& tables, SharedSequence& sequence, const KeyStoreDefinition& before,
                      const KeyStoreDefinition& after);

}  // namespace almanac
