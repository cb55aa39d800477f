#include "vector/grouper.h"

#include <algorithm>

namespace almanac {

Grouper::Grouper(Groups& groups)
    : groups_(groups),
      tuples_(std::in_place, groups.width()),
      numbers_(groups.width()),
      parts_(groups.width()),
      bounds_(groups.width()),
      row_(groups.width()) {
  for (const Collation collation : groups.collations()) dimensions_.emplace_back(collation);
}

void Grouper::insert_all(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> ids) {
  first_rows_.clear();
  if (rows.empty()) return;
  if (tuples_ && (groups_.size() != numbered_ || !number_by_dimensions(batch, rows, ids))) {
    tuples_.reset();
    dimensions_.clear();
  }
  if (!tuples_) number_by_keys(batch, rows, ids);
  // Without a branch, since the processor cannot foresee which rows are the first.
  const std::uint32_t known = groups_.size();
  first_rows_.resize(numbered_ - known);
  for (std::size_t i = 0, found = 0; found < first_rows_.size(); ++i) {
    first_rows_[found] = rows[i];
    found += ids[i] == known + found ? 1 : 0;
  }
  for (const std::uint32_t row : first_rows_) groups_.append(dimensions_of(batch, row));
}

bool Grouper::number_by_dimensions(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> ids) {
  constexpr std::uint32_t kManyValues = 32768;
  if (dimensions_.size() <= 1) {
    if (dimensions_.empty()) std::ranges::fill(ids, 0);
    if (!dimensions_.empty()) dimensions_[0].number_all(batch.vector(0), rows, ids);
    numbered_ = dimensions_.empty() ? 1 : dimensions_[0].size();
    return true;
  }
  int hashed = 0;
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    numbers_[i].resize(rows.size());
    dimensions_[i].number_all(batch.vector(i), rows, numbers_[i]);
    parts_[i] = numbers_[i];
    bounds_[i] = dimensions_[i].size();
    // Each such dimension costs a cache miss for each row, where one key of all of them costs one.
    const bool is_many = bounds_[i] > kManyValues && !batch.vector(i).has_numbers();
    hashed += is_many ? 1 : 0;
  }
  if (hashed > 1 || !tuples_->widen(bounds_)) return false;
  tuples_->number_all(parts_, ids);
  numbered_ = tuples_->size();
  return true;
}

void Grouper::number_by_keys(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> ids) {
  keys_.clear();
  for (const std::uint32_t row : rows) {
    keys_.builder().add_row(dimensions_of(batch, row), groups_.collations());
    keys_.end_key();
  }
  keys_.hash();
  numbered_ = groups_.number_all(keys_, ids);
}

Row Grouper::dimensions_of(const Batch& batch, std::size_t row) {
  for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = batch.vector(i).value(row);
  return row_;
}

}  // namespace almanac
