#include "values/row_order.h"

#include <algorithm>
#include <numeric>

namespace almanac {

std::vector<std::uint32_t> RowOrder::sorted(InterruptCheck& interrupts) const {
  std::vector<std::uint32_t> rows(size_);
  std::iota(rows.begin(), rows.end(), 0);
  if (terms_.empty()) return rows;
  std::ranges::sort(rows, [&](std::uint32_t a, std::uint32_t b) {
    interrupts.poll();
    return precedes(a, b);
  });
  return rows;
}

std::vector<std::size_t> columns_of(std::span<const SortTerm> terms) {
  std::vector<std::size_t> columns(terms.size());
  std::ranges::transform(terms, columns.begin(), &SortTerm::column);
  return columns;
}

}  // namespace almanac
