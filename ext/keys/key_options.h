// The options of key_store.
#pragma once

#include "keys/business_key.h"
#include "keys/key_type.h"
#include "options/options.h"

namespace almanac {

OptionList key_store_options();

KeyRules key_rules(const Options& options);
KeyType key_type(const Options& options);
// NULL where the option is absent.
OwnedValue unknown_key_of(const Options& options, const KeyType& type);

}  // namespace almanac
