// Grouping and matching: values become key bytes, and key bytes become dense numbers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "values/label.h"
#include "values/packing.h"
#include "values/row_store.h"
#include "values/value.h"

namespace almanac {

// Builds bytes that are equal exactly when the values are equal in SQL (1 and 1.0 are; so are two NULLs).
class KeyBuilder {
 public:
  void clear() { size_ = 0; }
  void shorten_to(std::size_t size) { size_ = size; }
  void add(Value value, Collation collation = Collation::kBinary) {
    if (is_own_key(value, collation)) {
      append(value);
    } else {
      add_folded(value, collation);
    }
  }
  // Adds a value of `row` for each collation.
  void add_row(Row row, std::span<const Collation> collations) {
    row = row.first(collations.size());
    char* out = room(packing::room_for(row));
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!is_own_key(row[i], collations[i])) return add_each(row, collations);
      out = packing::pack(out, row[i]);
    }
    size_ = out - buffer_.data();
  }
  std::string_view bytes() const { return {buffer_.data(), size_}; }

 private:
  static bool is_own_key(Value value, Collation collation) {
    return collation == Collation::kBinary && !value.is_real();
  }
  char* room(std::size_t bytes) {
    if (size_ + bytes > buffer_.size()) buffer_.resize(2 * (size_ + bytes));
    return buffer_.data() + size_;
  }
  [[gnu::always_inline]] void append(Value value) {
    const char* end = packing::pack(room(packing::room_for({&value, 1})), value);
    size_ = end - buffer_.data();
  }
  void add_each(Row row, std::span<const Collation> collations);
  void add_folded(Value value, Collation collation);

  std::vector<char> buffer_;
  std::size_t size_ = 0;
  LabelFolder labels_;
};

// Many keys, laid end to end, and their hashes.
class KeyList {
 public:
  void clear() {
    builder_.clear();
    ends_.assign(1, 0);
  }
  // A key is built in place, and then dropped or ended. Once all are, hash() is called.
  KeyBuilder& builder() { return builder_; }
  void drop_key() { builder_.shorten_to(ends_.back()); }
  void end_key() { ends_.push_back(builder_.bytes().size()); }
  void hash();

  std::size_t size() const { return ends_.size() - 1; }
  std::string_view key(std::size_t i) const { return {builder_.bytes().data() + ends_[i], ends_[i + 1] - ends_[i]}; }
  std::size_t hash_of(std::size_t i) const { return hashes_[i]; }

 private:
  KeyBuilder builder_;
  std::vector<std::size_t> ends_{0};
  std::vector<std::size_t> hashes_;
};

// Numbers distinct byte strings 0, 1, 2, ... in the order in which they are first seen.
class KeyTable {
 public:
  KeyTable();
  KeyTable(KeyTable&&) noexcept;
  KeyTable& operator=(KeyTable&&) noexcept;
  ~KeyTable();

  struct Entry {
    std::uint32_t id;
    bool is_new;
  };
  Entry insert(std::string_view key);
  // These two give a number for each key. Their cache misses overlap, which makes a large table several times faster.
  void insert_all(const KeyList& keys, std::span<std::uint32_t> ids);
  void find_all(const KeyList& keys, std::span<std::uint32_t> ids) const;
  static constexpr std::uint32_t kAbsent = UINT32_MAX;
  std::optional<std::uint32_t> find(std::string_view key) const;
  std::string_view key(std::uint32_t id) const;
  std::uint32_t size() const;
  // Costs no more than the insertions did.
  void clear();

 private:
  struct Table;
  std::uint32_t add(std::string_view key);

  std::unique_ptr<Table> table_;
};

// Remembers the first spelling of each label, as LabelFolder tells labels apart.
class LabelSpellings {
 public:
  // Any value but text is its own. The bytes of a text last as long as this object.
  Value first_of(Value label);
  std::uint32_t size() const { return folded_.size(); }

 private:
  LabelFolder folder_;
  KeyTable folded_;
  RowStore spellings_;
};

// Numbers combinations of dimensions as GROUP BY tells them apart, and keeps each one's first spelling. Under
// Collation::kLabel that is the label's first in any combination, so that the results spell it one way.
class Groups {
 public:
  explicit Groups(std::vector<Collation> collations);

  // Looks at the first width() values of `row`.
  KeyTable::Entry insert(Row row);
  // For a caller that numbers groups in bulk: the number of each key, which KeyBuilder made under collations().
  // Returns how many groups there now are. The caller must then append() the first row of each new one.
  std::uint32_t number_all(const KeyList& keys, std::span<std::uint32_t> ids);
  // Precondition: it is in no group so far.
  void append(Row row);
  // Writes width() values, which last as long as this object.
  void get(std::uint32_t id, std::span<Value> out) const { spellings_.get(id, out.first(width())); }

  const std::vector<Collation>& collations() const { return collations_; }
  std::size_t width() const { return collations_.size(); }
  std::uint32_t size() const { return spellings_.size(); }

 private:
  void add_missing_keys();

  std::vector<Collation> collations_;
  KeyBuilder key_;
  KeyTable table_;  // it gets the keys of appended groups only once it is needed
  RowStore spellings_;
  std::vector<LabelSpellings> labels_;  // by dimension; none unless groups can share a merged label
};

}  // namespace almanac
