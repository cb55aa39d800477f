#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace almanac {

// Numbers distinct 64-bit keys 0, 1, 2, ... as KeyTable does byte strings.
//
// Keys that lie close together, as ids and the groups of one bucket do, share a page, where each takes four bytes: a
// tenth of what a hash table needs, so that many more stay in the processor's cache. Once the pages prove to be mostly
// empty no more are made, and the keys that have none are hashed one by one.
class Numbering {
 public:
  std::uint32_t number(std::uint64_t key) {
    const auto page = pages_.find(key / kPageSize);
    std::uint32_t& slot = page != pages_.end() ? (*page->second)[key % kPageSize] : slot_off_the_pages(key);
    if (slot == 0) slot = enter(key);
    return slot - 1;
  }
  // The same for many keys. Those that are known go first, so that no look-up has to wait for the one before it.
  template <class KeyOf>
  void number_all(std::span<std::uint32_t> numbers, const KeyOf& key_of) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const auto page = pages_.find(key_of(i) / kPageSize);
      numbers[i] = (page != pages_.end() ? (*page->second)[key_of(i) % kPageSize] : 0) - 1;
    }
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] == UINT32_MAX) numbers[i] = number(key_of(i));
    }
  }
  // UINT32_MAX for a key that has no number.
  std::uint32_t find(std::uint64_t key) const {
    const auto page = pages_.find(key / kPageSize);
    if (page != pages_.end()) return (*page->second)[key % kPageSize] - 1;
    const auto scattered = scattered_.find(key);
    return scattered == scattered_.end() ? UINT32_MAX : scattered->second - 1;
  }
  std::uint64_t key(std::uint32_t number) const { return keys_[number]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }

 private:
  static constexpr std::size_t kPageSize = 256;
  using Page = std::array<std::uint32_t, kPageSize>;  // each key's number plus one, or 0

  // The maps look at the low bits only, so the high half of a product is folded into them.
  struct Hash {
    std::size_t operator()(std::uint64_t key) const {
      __extension__ const auto product = static_cast<unsigned __int128>(key) * 0x9e3779b97f4a7c15;
      return static_cast<std::size_t>(product >> 64) ^ static_cast<std::size_t>(product);
    }
  };

  std::uint32_t& slot_off_the_pages(std::uint64_t key);
  std::uint32_t enter(std::uint64_t key);

  tsl::robin_map<std::uint64_t, std::unique_ptr<Page>, Hash> pages_;
  tsl::robin_map<std::uint64_t, std::uint32_t, Hash> scattered_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace almanac
