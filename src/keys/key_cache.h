// Keys in memory, by the identity of their business key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "values/arena.h"
#include "values/key.h"

namespace almanac {

class KeyCache {
 public:
  // The cap, and what an entry counts towards it beside its bytes: its share of the hash table and of the lists, at
  // the moment when they double.
  static constexpr std::size_t kMostBytes = std::size_t{256} << 20;
  static constexpr std::size_t kEntryBytes = 160;

  // NULL when absent. Keys last as long as the cache.
  Value find(std::string_view identity) const {
    const std::optional<std::uint32_t> slot = identities_.find(identity);
    return slot ? keys_[*slot] : Value{};
  }

  // Returns the entry's slot. If it throws, the cache is good for nothing but to be replaced.
  std::uint32_t put(std::string_view identity, Value key) {
    const KeyTable::Entry entry = identities_.insert(identity);
    if (entry.is_new) {
      keys_.emplace_back();
      bytes_ += kEntryBytes + identity.size();
    }
    keys_[entry.id] = arena_.keep(key);
    if (key.has_bytes()) bytes_ += key.bytes().size();
    return entry.id;
  }

  Value key(std::uint32_t slot) const { return keys_[slot]; }
  void forget(std::uint32_t slot) { keys_[slot] = {}; }
  bool is_full() const { return bytes_ >= kMostBytes; }

  // Would that many more entries, like those that are here, fit?
  bool has_room_for(std::size_t entries) const {
    return !is_full() && !keys_.empty() && entries < (kMostBytes - bytes_) / (bytes_ / keys_.size());
  }

 private:
  KeyTable identities_;
  std::vector<Value> keys_;
  Arena arena_;
  std::size_t bytes_ = 0;
};

}  // namespace almanac
