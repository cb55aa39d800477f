#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "values/arena.h"
#include "values/value.h"

namespace almanac {

// Rows, packed: a row costs its payload, a byte or a few per value, and a pointer.
class RowStore {
 public:
  // Returns the row's number, counted from 0.
  std::uint32_t add(Row row);

  // Unpacks the row's first out.size() values. They last as long as the store.
  void get(std::uint32_t number, std::span<Value> out) const;

  // Starts fetching a row that get() will soon be asked for.
  void prefetch(std::uint32_t number) const { __builtin_prefetch(rows_[number]); }

  std::uint32_t size() const { return static_cast<std::uint32_t>(rows_.size()); }
  void clear() {
    arena_.clear();
    rows_.clear();
  }

 private:
  Arena arena_;
  std::vector<const char*> rows_;
};

}  // namespace almanac
