#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace almanac {

// Numbers distinct 64-bit keys 0, 1, 2, ... as KeyTable does byte strings.
//
// Keys that lie close together, as ids and days do, index a window directly, where each takes four bytes: a tenth of
// what a hash table needs, so that many more stay in the processor's cache. Only the keys outside it are hashed.
class Numbering {
 public:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::uint32_t find(std::uint64_t key) const {
    if (key - base_ < window_.size()) return window_[static_cast<std::size_t>(key - base_)];
    const auto found = scattered_.find(key);
    return found != scattered_.end() ? found->second : kNone;
  }
  std::uint32_t number(std::uint64_t key) {
    const std::uint32_t known = find(key);
    return known != kNone ? known : enter(key);
  }

  // The same two for many keys. Returns whether it found them all.
  template <class KeyOf>
  bool find_all(std::span<std::uint32_t> numbers, const KeyOf& key_of) const {
    const std::span<const std::uint32_t> window = window_;
    const std::uint64_t base = base_;
    std::uint32_t greatest = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const auto key = static_cast<std::uint64_t>(key_of(i));
      numbers[i] = key - base < window.size() ? window[static_cast<std::size_t>(key - base)] : find(key);
      greatest = std::max(greatest, numbers[i]);
    }
    return greatest != kNone;
  }
  // Those that are known go first, so that no look-up has to wait for the one before it.
  template <class KeyOf>
  void number_all(std::span<std::uint32_t> numbers, const KeyOf& key_of) {
    if (find_all(numbers, key_of)) return;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] == kNone) numbers[i] = number(static_cast<std::uint64_t>(key_of(i)));
    }
  }

  // Gives the next number to something that is no key. key() then returns the note.
  std::uint32_t number_other(std::uint64_t note);
  bool is_other(std::uint32_t number) const { return number < others_.size() && others_[number]; }
  std::uint64_t key(std::uint32_t number) const { return keys_[number]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }
  // How many keys lie outside the window.
  std::size_t scattered() const { return scattered_.size(); }

  // Puts change(key) in the place of each key. Precondition: they stay distinct, and there are no others.
  template <class Change>
  void change_keys(const Change& change) {
    for (std::uint64_t& key : keys_) key = change(key);
    if (!choose_window()) window_ = std::vector<std::uint32_t>();
    enter_all();
  }

 private:
  // The map looks at the low bits only, so the high half of a product is folded into them.
  struct Hash {
    std::size_t operator()(std::uint64_t key) const {
      __extension__ const auto product = static_cast<unsigned __int128>(key) * 0x9e3779b97f4a7c15;
      return static_cast<std::size_t>(product >> 64) ^ static_cast<std::size_t>(product);
    }
  };

  std::uint32_t append(std::uint64_t key);
  std::uint32_t enter(std::uint64_t key);
  void place(std::uint32_t number);
  bool choose_window();
  void enter_all();
  void put_off_choice();

  std::vector<std::uint64_t> keys_;
  std::vector<bool> others_;  // by number, up to the last of them
  std::uint64_t base_ = 0;
  std::vector<std::uint32_t> window_;  // the numbers of the keys from base_ on
  tsl::robin_map<std::uint64_t, std::uint32_t, Hash> scattered_;
  std::size_t next_choice_ = 0;  // how many keys must be scattered before another window is tried
};

}  // namespace almanac
