// Grouping and matching: values become key bytes, and key bytes become dense numbers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "values/row_store.h"
#include "values/value.h"

namespace almanac {

// Builds bytes that are equal exactly when the values are equal in SQL (1 and 1.0 are; so are two NULLs).
class KeyBuilder {
 public:
  void clear() { size_ = 0; }
  void add(Value value, Collation collation = Collation::kBinary);
  std::string_view bytes() const { return {buffer_.data(), size_}; }

 private:
  std::vector<char> buffer_;
  std::size_t size_ = 0;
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
  // Many keys, laid end to end. Their cache misses overlap, which makes a large table several times faster.
  void insert_all(std::string_view keys, std::span<const std::size_t> ends, std::span<std::uint32_t> ids);
  std::optional<std::uint32_t> find(std::string_view key) const;
  std::string_view key(std::uint32_t id) const;
  std::uint32_t size() const;
  // Costs no more than the insertions did.
  void clear();

 private:
  struct Table;
  std::unique_ptr<Table> table_;
};

// Numbers combinations of dimensions as GROUP BY tells them apart, and keeps each one's first spelling.
class Groups {
 public:
  explicit Groups(std::vector<Collation> collations) : collations_(std::move(collations)) {}

  // Looks at the first width() values of `row`.
  KeyTable::Entry insert(Row row);
  // The same for ids.size() rows of width() values each, as KeyTable::insert_all.
  void insert_all(Row rows, std::span<std::uint32_t> ids);
  // Writes width() values, which last as long as this object.
  void get(std::uint32_t id, std::span<Value> out) const { spellings_.get(id, out.first(width())); }

  std::size_t width() const { return collations_.size(); }
  std::uint32_t size() const { return spellings_.size(); }

 private:
  std::vector<Collation> collations_;
  KeyBuilder key_;
  std::vector<std::size_t> key_ends_;
  KeyTable table_;
  RowStore spellings_;
};

}  // namespace almanac
