#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "values/key.h"
#include "values/numbering.h"
#include "vector/value_memo.h"
#include "vector/vector.h"

namespace almanac {

// Numbers values 0, 1, 2, ... in the order in which they are first seen. Two get one number exactly when they are
// equal in SQL, or both NULL.
class ValueNumbers {
 public:
  explicit ValueNumbers(Collation collation) : collation_(collation) {}

  // One number for each of the rows.
  void number_all(const Vector& values, SelectionVector rows, std::span<std::uint32_t> numbers);
  // The same for one value, more slowly.
  std::uint32_t number(Value value);
  // A value that has the number, in the spelling that its collation makes of it.
  Value value(std::uint32_t number) const;
  std::uint32_t size() const { return numbering_.size(); }
  // Is any no integer?
  bool has_others() const { return others_.size() > 0; }
  void clear();

 private:
  void number_values(Row values, std::span<std::uint32_t> numbers);
  std::uint32_t number_of_other(std::uint32_t id);

  Collation collation_;
  Numbering numbering_;  // its keys are the integers, and its others those of others_
  KeyTable others_;
  std::vector<std::uint32_t> other_numbers_;  // by id in others_
  ValueMemo known_;

  // For the batch at hand.
  KeyList keys_;
  std::vector<std::uint32_t> ids_;
};

}  // namespace almanac
