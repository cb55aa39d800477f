#include "vector/batch.h"

namespace almanac {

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
