// One connection's knowledge of where merges lead: a disjoint-set forest with path compression, filled on demand.
//
// A cached key is one that the store has. It leads to itself, or to a key further along its chain. That stays true when
// a free key is merged; anything else that may alter the merges empties the cache.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "keys/cached_keys.h"
#include "keys/key_cache.h"
#include "values/fields.h"

namespace almanac {

// Keys are in their stored form. Call CachedKeys::catch_up() first.
class Survivors {
 public:
  // Both must outlive it.
  Survivors(KeyTables& tables, const CachedKeys& keys) : tables_(tables), keys_(keys) {}

  // The end of the key's chain. NULL for a key that the store does not have.
  OwnedValue of(Value key);
  // Throws if that merge would close a cycle.
  void refuse_cycle(Value key, Value into);
  // After refuse_cycle(). A key that is merged into itself is free again, and a new link replaces an old one.
  void merge(Value key, Value into);

 private:
  void catch_up();
  std::string_view identity(Value key) { return encoder_.encode({&key, 1}); }
  void put(Value key, Value further);
  bool has(Value key);
  void load_all();
  OwnedValue next_after(Value key);
  OwnedValue end_of_chain(Value key);

  KeyTables& tables_;
  const CachedKeys& keys_;
  KeyCache cache_;
  FieldEncoder encoder_;
  std::optional<std::uint64_t> generation_;  // of keys_; none while the cache is not to be believed
  std::int64_t probes_ = 0;
  std::int64_t loaded_rows_ = 0;  // the cache has the keys of that many
};

}  // namespace almanac
