#include "engine/core/operator.h"

namespace almanac {

bool RowList::next(std::span<Value> row) {
  if (next_ == rows_.size()) return false;
  rows_.get(next_++, row);
  return true;
}

bool RowList::rewind() {
  next_ = 0;
  return true;
}

}  // namespace almanac
