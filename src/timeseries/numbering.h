#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <vector>

#include "values/error.h"

namespace almanac::timeseries {

// Numbers distinct 64-bit keys 0, 1, 2, ... as KeyTable does byte strings, at one cache miss per look-up.
class Numbering {
 public:
  std::uint32_t number(std::uint64_t key) {
    const auto found = set_.find(Entry{key, 0});
    return found != set_.end() ? found->number : insert(key);
  }
  std::uint64_t key(std::uint32_t number) const { return keys_[number]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }

 private:
  // Packed, so that with the set's own marks an entry takes 16 bytes.
  struct __attribute__((packed, aligned(4))) Entry {
    std::uint64_t key;
    std::uint32_t number;

    bool operator==(const Entry& other) const { return key == other.key; }
  };
  struct Hash {
    // The finaliser of SplitMix64: the set looks at the low bits only.
    std::size_t operator()(const Entry& entry) const {
      std::uint64_t bits = entry.key;
      bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
      bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
      return bits ^ (bits >> 31);
    }
  };

  [[gnu::noinline]] std::uint32_t insert(std::uint64_t key) {
    if (size() == UINT32_MAX - 1) throw Error("more than the limit of 4 billion cells in memory; filter the input");
    set_.insert(Entry{key, size()});
    keys_.push_back(key);
    return size() - 1;
  }

  tsl::robin_set<Entry, Hash> set_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace almanac::timeseries
