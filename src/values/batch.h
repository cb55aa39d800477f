// Rows on their way from a scan to an algorithm, column by column. Work on many rows at once pays for a virtual call
// once, and lets the processor overlap their cache misses.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "values/arena.h"
#include "values/value.h"

namespace almanac {

class Batch {
 public:
  explicit Batch(std::size_t width) : columns_(width) {}

  std::size_t width() const { return columns_.size(); }
  std::size_t size() const { return size_; }
  // The values last until clear().
  std::span<const Value> column(std::size_t position) const { return columns_[position]; }
  // Writes the row's first out.size() values.
  void get(std::size_t row, std::span<Value> out) const {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = columns_[i][row];
  }

  // Copies the first width() values, with their bytes.
  void add(Row row) {
    for (std::size_t i = 0; i < width(); ++i) columns_[i].push_back(bytes_.keep(row[i]));
    ++size_;
  }
  void clear() {
    for (std::vector<Value>& column : columns_) column.clear();
    bytes_.clear();
    size_ = 0;
  }

 private:
  std::vector<std::vector<Value>> columns_;
  Arena bytes_;
  std::size_t size_ = 0;
};

}  // namespace almanac
