#include "vector/batch.h"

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

void Batch::gather(const Batch& source, SelectionVector rows) {
  resize(rows.size());
  for (std::size_t i = 0; i < width(); ++i) vectors_[i].gather(source.vector(i), rows);
}

void BatchBuilder::reserve(std::size_t rows) {
  for (std::vector<Value>& column : columns_) column.resize(rows);
  capacity_ = rows;
}

const Batch& BatchBuilder::batch() {
  batch_.resize(size_);
  for (std::size_t i = 0; i < columns_.size(); ++i) batch_.vector_to_fill(i).borrow(Row(columns_[i]).first(size_));
  return batch_;
}

}  // namespace almanac
