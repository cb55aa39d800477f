#include "vector/batch.h"

namespace almanac {

void Batch::gather(const Batch& source, SelectionVector rows) {
  resize(rows.size());
  for (std::size_t i = 0; i < width(); ++i) source.gather(i, rows, vectors_[i]);
}

void Batch::resize(std::size_t size, LateColumns& columns) {
  size_ = size;
  late_ = &columns;
  is_made_.assign(width(), false);
}

void Batch::make(std::size_t position) const {
  late_->read(position, vectors_[position]);
  is_made_[position] = true;
}

void Batch::gather(std::size_t position, SelectionVector rows, Vector& out) const {
  const bool are_few = rows.size() <= size_ / 2;
  if (late_ != nullptr && !is_made_[position] && are_few) return late_->gather(position, rows, out);
  out.gather(vector(position), rows);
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
