// Keys in memory, by the identity of their business key.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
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

  // Lowers the cap to a quarter of that many bytes, which leaves the rest to the statement's other work.
  void fit_to(std::int64_t memory_limit) {
    most_bytes_ = static_cast<std::size_t>(std::min(memory_limit / 4, static_cast<std::int64_t>(kMostBytes)));
  }

  // NULL when absent. Keys last as long as the cache.
  Value find(std::string_view identity) {
    const std::string_view sought = packed(identity);
    if (next_ < expected_.size() && identities_.key(expected_[next_]) == sought) return take_expected();
    const std::optional<std::uint32_t> slot = identities_.find(sought);
    return slot ? keys_[*slot] : Value{};
  }

  // Returns the entry's slot. If it throws, the cache is good for nothing but to be replaced.
  std::uint32_t put(std::string_view identity, Value key) {
    const KeyTable::Entry entry = identities_.insert(packed(identity));
    if (entry.is_new) {
      keys_.emplace_back();
      bytes_ += kEntryBytes + identity.size();
    }
    set(entry.id, key);
    return entry.id;
  }

  // For many identities, whose cache misses then overlap: stage() each, and then ask for their slots. A new one has no
  // key.
  void stage(std::string_view identity) {
    staged_.builder().add(Value::of_blob(identity));
    staged_.end_key();
  }
  void place_staged(std::span<std::uint32_t> slots) {
    staged_.hash();
    identities_.insert_all(staged_, slots);
    staged_.clear();
    if (expected_.size() < most_bytes_ / kBytesPerExpected)
      expected_.insert(expected_.end(), slots.begin(), slots.end());
    for (auto slot = static_cast<std::uint32_t>(keys_.size()); slot < identities_.size(); ++slot) {
      keys_.emplace_back();
      bytes_ += kEntryBytes + identities_.key(slot).size();
    }
  }
  // The next statement is likely to ask for the identities that are staged from now on, in the same order.
  void expect_anew() {
    expected_ = std::vector<std::uint32_t>();
    next_ = 0;
  }
  void set(std::uint32_t slot, Value key) {
    keys_[slot] = arena_.keep(key);
    if (key.has_bytes()) bytes_ += key.bytes().size();
  }

  Value key(std::uint32_t slot) const { return keys_[slot]; }
  void forget(std::uint32_t slot) { keys_[slot] = {}; }
  void forget(std::string_view identity) {
    if (const std::optional<std::uint32_t> slot = identities_.find(packed(identity))) forget(*slot);
  }
  bool is_full() const { return bytes_ >= most_bytes_; }

  // Would that many more entries, like those that are here, fit?
  bool has_room_for(std::uint64_t entries) const {
    return !is_full() && !keys_.empty() && entries < (most_bytes_ - bytes_) / (bytes_ / keys_.size());
  }

 private:
  static constexpr std::size_t kBytesPerExpected = 128;
  static constexpr std::size_t kFetchedAhead = 32;

  // Fetches the coming entries together, so that their cache misses overlap.
  Value take_expected() {
    const Value key = keys_[expected_[next_++]];
    if (next_ == expected_.size()) expect_anew();
    if (next_ % kFetchedAhead != 0) return key;
    for (std::size_t i = next_; i < std::min(next_ + kFetchedAhead, expected_.size()); ++i) {
      __builtin_prefetch(&keys_[expected_[i]]);
      const std::string_view identity = identities_.key(expected_[i]);
      __builtin_prefetch(identity.data() + identity.size() - 1);
    }
    return key;
  }

  std::string_view packed(std::string_view identity) {
    builder_.clear();
    builder_.add(Value::of_blob(identity));
    return builder_.bytes();
  }

  KeyBuilder builder_;
  KeyList staged_;
  std::vector<std::uint32_t> expected_;  // slots
  std::size_t next_ = 0;                 // of those
  KeyTable identities_;
  std::vector<Value> keys_;
  Arena arena_;
  std::size_t bytes_ = 0;
  std::size_t most_bytes_ = kMostBytes;
};

}  // namespace almanac
