// Finds the groups of a batch's rows.
//
// Each dimension's values are numbered, which for codes and for integers that lie close together is a look-up in an
// array, and so is the numbering of their combinations. Where several dimensions have very many values, one key of all
// of them is hashed instead.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "values/key.h"
#include "vector/batch.h"
#include "vector/tuple_numbering.h"
#include "vector/value_numbers.h"

namespace almanac {

class Grouper {
 public:
  // It adds to `groups`, which must outlive it. Others may add to them too.
  explicit Grouper(Groups& groups);

  // As Groups::insert() for each of the rows. The dimensions are the batch's first columns.
  void insert_all(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> ids);
  // Of those rows, the first of each group that was new.
  SelectionVector first_rows() const { return first_rows_; }

 private:
  bool number_by_dimensions(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> ids);
  void number_by_keys(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> ids);
  Row dimensions_of(const Batch& batch, std::size_t row);

  Groups& groups_;
  std::uint32_t numbered_ = 0;  // how many of the groups
  std::vector<ValueNumbers> dimensions_;
  std::optional<TupleNumbering> tuples_;  // nothing once keys are hashed

  std::vector<std::vector<std::uint32_t>> numbers_;  // by dimension
  std::vector<std::span<const std::uint32_t>> parts_;
  std::vector<std::uint32_t> bounds_;
  std::vector<std::uint32_t> first_rows_;
  KeyList keys_;
  std::vector<Value> row_;
};

}  // namespace almanac
