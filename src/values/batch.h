// Rows on their way from a scan to an algorithm, column by column. Work on many rows at once pays for a virtual call
// once, and lets the processor overlap their cache misses.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "values/arena.h"
#include "values/key.h"
#include "values/packing.h"
#include "values/value.h"

namespace almanac {

class Batch {
 public:
  // A scan ends a batch after this many rows, unless almanac_config says otherwise, or once it holds this many bytes.
  static constexpr std::size_t kRows = 2048;
  static constexpr std::size_t kMostBytes = 32 << 20;

  explicit Batch(std::size_t width) : columns_(width) {}

  std::size_t width() const { return columns_.size(); }
  std::size_t size() const { return size_; }
  // Of the texts and blobs that add() has copied.
  std::size_t bytes() const { return byte_count_; }
  // The values last until clear().
  std::span<const Value> column(std::size_t position) const { return {columns_[position].data(), size_}; }
  // Writes the row's first out.size() values.
  void get(std::size_t row, std::span<Value> out) const {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = columns_[i][row];
  }

  // Each row's key: its first values under these collations. They are made once, so a scan may ask for them beforehand.
  const KeyList& keys(std::span<const Collation> collations) const;

  // Copies the first width() values, with their bytes.
  void add(Row row) {
    if (size_ == capacity_) reserve(2 * size_ + 16);
    const std::size_t at = size_++;
    keyed_by_.reset();
    std::size_t bytes = 0;
    for (const Value value : row.first(width())) bytes += value.size();
    byte_count_ += bytes;
    char* out = arena_.allocate(bytes + 1);  // so that empty text has an address too
    const Value* in = row.data();
    for (std::vector<Value>& column : columns_) {
      const Value value = *in++;
      column[at] = value.has_bytes() ? Value::of_bytes(value.type(), {out, value.size()}) : value;
      if (value.size() > 0) out = packing::put_bytes(out, value.bytes());
    }
  }
  void clear() {
    arena_.clear();
    size_ = byte_count_ = 0;
    keyed_by_.reset();
  }

  // For a maker that keeps the bytes itself: it sets the size, and then every value of every column.
  void resize(std::size_t size) {
    if (size > capacity_) reserve(size);
    size_ = size;
    keyed_by_.reset();
  }
  std::span<Value> column_to_fill(std::size_t position) { return {columns_[position].data(), size_}; }

 private:
  void reserve(std::size_t rows) {
    for (std::vector<Value>& column : columns_) column.resize(rows);
    capacity_ = rows;
  }

  std::vector<std::vector<Value>> columns_;
  Arena arena_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t byte_count_ = 0;
  mutable std::optional<std::vector<Collation>> keyed_by_;
  mutable KeyList keys_;
};

}  // namespace almanac
