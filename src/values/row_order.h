// Rows in the order of some sort terms, with ties in the order in which they were added.
#pragma once

#include <cstdint>
#include <vector>

#include "values/arena.h"
#include "values/interrupt_check.h"
#include "values/sort_order.h"

namespace almanac {

class RowOrder {
 public:
  explicit RowOrder(std::vector<SortTerm> terms) : terms_(std::move(terms)) {}

  // cell(column) gives the row's value in a term's column.
  template <class Cell>
  void add(const Cell& cell) {
    for (const SortTerm& term : terms_) places_.push_back(arena_.keep(sort_value(cell(term.column), term)));
    ++size_;
  }

  bool precedes(std::uint32_t a, std::uint32_t b) const {
    const int order = compare(place(a), place(b), terms_);
    return order != 0 ? order < 0 : a < b;
  }
  std::vector<std::uint32_t> sorted(InterruptCheck& interrupts) const;

 private:
  Row place(std::uint32_t row) const { return Row(places_).subspan(row * terms_.size(), terms_.size()); }

  std::vector<SortTerm> terms_;
  Arena arena_;
  std::vector<Value> places_;
  std::uint32_t size_ = 0;
};

// The terms' columns.
std::vector<std::size_t> columns_of(std::span<const SortTerm> terms);

}  // namespace almanac
