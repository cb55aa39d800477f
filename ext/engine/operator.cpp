#include "engine/operator.h"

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

void Operator::write(const Change& /*change*/) {
  throw Error("the table cannot be written to; change its input instead");
}

}  // namespace almanac
