#include "keys/merges.h"

#include <set>
#include <string>

namespace almanac {

void require_survivors(KeyTables& tables) {
  tables.check();
  tables.visit_merges([&](Value key, Value into) {
    if (tables.holders(into)) return;
    throw Error("the key " + describe(key) + " is merged into " + describe(into) +
                ", which the store does not have; insert that key in the same transaction, or leave merged_into out");
  });
}

void audit_merges(KeyTables& tables) {
  std::set<std::string> sound;
  tables.visit_merges([&](Value key, Value into) {
    if (!tables.holders(key) || !tables.holders(into))
      throw Damaged("the merge of " + describe(key) + " into " + describe(into) + " names a key that is missing");
    follow_links(key, [&](Value it) { return sound.contains(literal(it)) ? OwnedValue() : tables.merged_into(it); });
    follow_links(key,
                 [&](Value it) { return sound.insert(literal(it)).second ? tables.merged_into(it) : OwnedValue(); });
  });
}

}  // namespace almanac
