// The values that the codes of a vector stand for, and what has been worked out for each of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "values/arena.h"
#include "values/value.h"

namespace almanac {

using Code = std::uint32_t;

// It only grows, so what is known of an entry stays true as long as the dictionary lives. An entry may be NULL, may
// equal another, and may be one that no row uses. One thread may add while others read the entries that they were
// given.
class Dictionary {
 public:
  Dictionary() = default;
  // The entries' bytes are not copied. They are `owner`'s, or outlast every vector that uses the dictionary.
  explicit Dictionary(std::vector<Value> entries, std::shared_ptr<const void> owner = {})
      : entries_(std::move(entries)), owner_(std::move(owner)) {}

  // Copies the bytes.
  Code add(Value value);
  // Those so far. They stay in place however many are added.
  Row entries() const { return entries_; }
  Code size() const { return static_cast<Code>(entries_.size()); }

 private:
  std::vector<Value> entries_;
  std::vector<std::vector<Value>> outgrown_;
  Arena bytes_;
  std::shared_ptr<const void> owner_;
};

// A dictionary as it was when a vector was made.
struct DictionaryView {
  DictionaryView() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  DictionaryView(std::shared_ptr<const Dictionary> dictionary)
      : identity(std::move(dictionary)), entries(identity->entries()) {}

  std::shared_ptr<const Dictionary> identity;  // another thread may be adding to it
  Row entries;
};

// A `T` for each entry of each dictionary that is still alive.
template <class T>
class EntryMemo {
 public:
  explicit EntryMemo(T unknown = {}) : unknown_(std::move(unknown)) {}

  // By code. Each is `unknown` until the caller sets it. They last until the next call.
  std::span<T> of(const DictionaryView& dictionary) {
    std::vector<T>& known = table_of(dictionary.identity);
    if (known.size() < dictionary.entries.size()) known.resize(dictionary.entries.size(), unknown_);
    return known;
  }
  void clear() { tables_.clear(); }

 private:
  struct EntryTable {
    std::weak_ptr<const Dictionary> dictionary;
    std::vector<T> known;
  };

  std::vector<T>& table_of(const std::shared_ptr<const Dictionary>& dictionary) {
    for (EntryTable& table : tables_) {
      if (!table.dictionary.owner_before(dictionary) && !dictionary.owner_before(table.dictionary)) return table.known;
    }
    std::erase_if(tables_, [](const EntryTable& table) { return table.dictionary.expired(); });
    return tables_.emplace_back(EntryTable{dictionary, {}}).known;
  }

  T unknown_;
  std::vector<EntryTable> tables_;
};

}  // namespace almanac
