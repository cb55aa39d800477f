#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "values/key.h"
#include "values/numbering.h"

namespace almanac {

// Gives values small numbers, which are equal exactly when the values are equal in SQL.
class ValueNumbers {
 public:
  explicit ValueNumbers(Collation collation) : collation_(collation) {}

  // A label of other spaces than those of Value::is_blank() folds to a blank, and so is one.
  bool is_blank(Value value) {
    if (value.is_blank()) return true;
    return collation_ == Collation::kLabel && value.is_text() && static_cast<signed char>(value.bytes()[0]) <= ' ' &&
           labels_.fold(value.bytes()).empty();
  }
  // Puts each value's number in its place, and NULL in that of a blank.
  void replace(std::span<Value> values);
  // The same for one, more slowly. Precondition: it is not blank.
  std::uint32_t number(Value value);
  // A value that has the number, in the spelling that its collation makes of it.
  Value value(std::uint32_t number) const;
  // Calls visit(value) for each that has a number and is no integer.
  template <class Visit>
  void visit_others(const Visit& visit) const {
    for (std::uint32_t id = 0; id < others_.size(); ++id) visit(value(2 * id + 1));
  }
  // Above all numbers so far.
  std::size_t bound() const { return 2 * std::size_t{std::max(integers_.size(), others_.size())}; }
  void clear();

 private:
  Collation collation_;
  Numbering integers_;  // these get the even numbers
  KeyTable others_;
  LabelFolder labels_;

  // The batch's other values.
  KeyList keys_;
  std::vector<Value*> places_;
  std::vector<std::uint32_t> ids_;
};

}  // namespace almanac
