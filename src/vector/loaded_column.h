// A column of a table in memory, whose rows are then picked in any order.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "values/key.h"
#include "vector/vector.h"

namespace almanac {

class LoadedColumn {
 public:
  // Stands among the rows for one whose value is NULL.
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  // Copies the values, with their bytes.
  void append(const Vector& values);
  // After the last append().
  void finish();

  // Numbers come out typed, and all else as codes of one dictionary. Threads may do this at once.
  void gather(SelectionVector rows, Vector& out) const;
  // It lasts as long as this object.
  Value value(std::uint32_t row) const {
    if (row == kAbsent) return {};
    return dictionary_ ? dictionary_->entries()[codes_[row]] : Value::of_integer(integers_[row]);
  }

 private:
  static constexpr Code kNullCode = 0;
  static constexpr Code kNoCode = UINT32_MAX;

  void start_dictionary();
  Code code_of(Value value);
  void gather_codes(SelectionVector rows, std::span<Code> out) const;
  void gather_integers(SelectionVector rows, Vector& out) const;

  // While all values are integers, and there is no dictionary.
  std::vector<std::int64_t> integers_;
  NumberBounds bounds_;

  std::shared_ptr<Dictionary> dictionary_;
  std::vector<Code> codes_;
  KeyBuilder key_;
  KeyTable known_;  // the entries after NULL, until it has shown that few values repeat
  bool looks_for_repeats_ = true;
  EntryMemo<Code> appended_entries_{kNoCode};
  Vector numbers_;  // the dictionary, if all of it is numbers
  Vector numbers_without_null_;
};

}  // namespace almanac
