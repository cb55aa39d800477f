// The parts into which the key of a PER splits an input's cells, or the parts of a PER around it. All the calls under
// it have a state for each part, so a row's key is looked up once. A row whose key is blank is in no part.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "aggregate/keyed_cells.h"
#include "aggregate/state_array.h"
#include "vector/value_numbers.h"

namespace almanac {

class SplitCells {
 public:
  SplitCells(Collation collation, std::size_t key_call) : key_call_(key_call), keys_(collation) {}

  // The call whose argument is the key.
  std::size_t key_call() const { return key_call_; }

  // For a batch. `keys` has NULL for a blank.
  void add(RowsInStates cells, const Vector& keys) {
    const RowsInStates keyed = picker_.without_nulls(cells, keys);
    row_keys_.resize(keyed.rows.size());
    row_parts_.resize(keyed.rows.size());
    keys_.number_all(keys, keyed.rows, row_keys_);
    cells_.number_all(keyed.states, row_keys_, row_parts_);
    batch_ = {keyed.rows, row_parts_};
  }
  // The rows of that batch, and their parts.
  RowsInStates batch() const { return batch_; }
  StateId part(StateId cell, Value key) { return cells_.part(cell, keys_.number(key)); }

  std::vector<Value> labels() const {
    std::vector<Value> texts;
    for (std::uint32_t key = 0; keys_.has_others() && key < keys_.size(); ++key) {
      if (keys_.value(key).is_text()) texts.push_back(keys_.value(key));
    }
    return texts;
  }
  const ValueNumbers& keys() const { return keys_; }
  const KeyedCells& cells() const { return cells_; }

 private:
  std::size_t key_call_;
  ValueNumbers keys_;
  KeyedCells cells_;

  RowPicker picker_;
  std::vector<std::uint32_t> row_keys_;
  std::vector<StateId> row_parts_;
  RowsInStates batch_;
};

}  // namespace almanac
