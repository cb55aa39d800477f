#include "values/batch.h"

#include <algorithm>

namespace almanac {

const KeyList& Batch::keys(std::span<const Collation> collations) const {
  if (keyed_by_ && std::ranges::equal(*keyed_by_, collations)) return keys_;
  keys_.clear();
  std::vector<Value> row(collations.size());
  for (std::size_t i = 0; i < size_; ++i) {
    get(i, row);
    keys_.builder().add_row(row, collations);
    keys_.end_key();
  }
  keys_.hash();
  keyed_by_.emplace(collations.begin(), collations.end());
  return keys_;
}

}  // namespace almanac
