// An index over kept rows, for an operator on the inner side of a join, where SQLite builds none.
//
// It finds every row that could equal the values under any affinity and built-in collation, and a few more.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/filter/filter.h"
#include "engine/filter/time_set.h"
#include "intervals/interval_index.h"
#include "values/key.h"
#include "values/label.h"
#include "values/row_store.h"

namespace almanac {

struct RowRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;  // excluded
};

class ResultIndex {
 public:
  // Of `filters`, the columns that an index can look up.
  static void columns_of(std::span<const Filter> filters, std::vector<std::size_t>& columns);

  ResultIndex(const Schema& schema, const RowStore& rows, RowRange range, std::vector<std::size_t> columns,
              InterruptCheck& interrupts);

  const std::vector<std::size_t>& columns() const { return columns_; }

  // The candidates, in order. False if any row could be one. Precondition: columns_of(filters) is columns().
  bool find(std::span<const Filter> filters, const TimeSet& times, std::vector<std::uint32_t>& rows);

 private:
  // True for an odd numeral, such as '1.50': only SQLite's own conversion can tell which numbers it equals.
  bool add_to_key(std::size_t position, Value value);

  std::vector<std::size_t> columns_;
  std::vector<bool> has_odd_numerals_;
  std::vector<bool> is_text_;
  std::vector<bool> is_label_;  // has it Collation::kLabel?
  LabelFolder labels_;
  KeyBuilder key_;
  KeyTable keys_;
  IntervalIndex index_;
};

}  // namespace almanac
