// A query's =, IN and IS, tested on an input's rows in memory. SQL cannot always apply them, and where it can it lets
// too much through. This is what keeps a row that they rule out from raising a warning or an error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/filter/filter.h"
#include "vector/batch.h"

namespace almanac {

class RowFilter {
 public:
  // Admits every row.
  RowFilter() = default;
  // For rows of the result itself.
  RowFilter(std::span<const Filter> filters, const Schema& schema);
  // Of `filters`, which are on the result, the equalities that reach `input`. The rows hold its `columns`, to which any
  // that is missing is appended.
  RowFilter(std::span<const Filter> filters, const Schema& schema, const Input& input,
            std::vector<std::size_t>& columns);

  bool admits_all() const { return terms_.empty() && !admits_none_; }
  bool admits_none() const { return admits_none_; }
  // As for any filter, true wherever SQLite might find the row equal, or one that groups with it.
  bool admits(Row row) const;
  bool admits(const Batch& batch, std::size_t row) const;
  // Keeps those of the batch's rows that it admits.
  void select(const Batch& batch, std::vector<std::uint32_t>& rows) const;

  // Their columns are positions in a row.
  std::span<const Filter> terms() const { return terms_; }
  bool has_text_affinity(std::size_t term) const { return text_affinity_[term]; }

 private:
  void add(Filter term, const Column& column);
  bool meets(std::size_t term, Value cell) const;

  std::vector<Filter> terms_;  // their values are in order
  std::vector<bool> text_affinity_;
  std::vector<bool> inexact_;  // has it a real that SQLite may round, to compare it with text?
  bool admits_none_ = false;
};

}  // namespace almanac
