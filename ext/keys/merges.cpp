#include "keys/merges.h"

#include <cstdint>
#include <set>
#include <string>
#include <utility>

namespace almanac {
namespace {

// Follows the links from `key` to their end, or to a key at which stop() is true. A cycle comes back to the key that
// was marked at the last power of two.
template <class Stop>
OwnedValue follow_links(KeyTables& tables, Value start, const Stop& stop) {
  OwnedValue key(start);
  OwnedValue marked(start);
  for (std::uint64_t steps = 1; !stop(key.get()); ++steps) {
    OwnedValue next = tables.merged_into(key.get());
    if (next.get().is_null()) break;
    key = std::move(next);
    if (compare(key.get(), marked.get()) == 0)
      throw Damaged("the merges of the key " + describe(start) + " form a cycle");
    if ((steps & (steps - 1)) == 0) marked.assign(key.get());
  }
  return key;
}

}  // namespace

void refuse_cycle(KeyTables& tables, Value key, Value into) {
  const auto is_key = [&](Value other) { return compare(other, key) == 0; };
  if (is_key(into) || !tables.is_survivor(key) || !is_key(follow_links(tables, into, is_key).get())) return;
  throw Error("the key " + describe(into) + " is already merged into " + describe(key) +
              ", so this would be a cycle; free it first, by merging it into itself");
}

void merge_keys(KeyTables& tables, Value key, Value into) {
  refuse_cycle(tables, key, into);
  if (compare(key, into) == 0) into = {};
  if (compare(tables.merged_into(key).get(), into) == 0) return;
  tables.migrate();
  tables.merge(key, into);
}

OwnedValue survivor_of(KeyTables& tables, Value key) {
  return follow_links(tables, key, [](Value /*key*/) { return false; });
}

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
    follow_links(tables, key, [&](Value other) { return sound.contains(literal(other)); });
    follow_links(tables, key, [&](Value other) { return !sound.insert(literal(other)).second; });
  });
}

}  // namespace almanac
