// Cells that are split by a key, as PER, closing and sum_once need them. A cell has a part for each key that it has
// seen, and the parts are numbered as states are. They are never copied into a subtotal: that lists the cells under it,
// and finds their parts when it is evaluated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "aggregate/function.h"
#include "vector/tuple_numbering.h"

namespace almanac {

class KeyedCells {
 public:
  // The part of cells[i] for keys[i]. Both are numbers from 0.
  void number_all(std::span<const StateId> cells, std::span<const std::uint32_t> keys, std::span<StateId> parts);
  StateId part(StateId cell, std::uint32_t key);
  // The cell has no parts from now on. One that it gets again keeps its number.
  void release(StateId cell);

  // Calls visit(key, part), which may add parts to other cells.
  template <class Visit>
  void for_each_part(StateId cell, const Visit& visit) const {
    for (StateId part = cell < newest_.size() ? newest_[cell] : kNoState; part != kNoState; part = links_[part].older)
      visit(links_[part].key, part);
  }
  std::int64_t count_parts(StateId cell) const;
  StateId size() const { return numbering_.size(); }

 private:
  static constexpr std::uint32_t kNoKey = UINT32_MAX;

  struct PartLink {
    std::uint32_t key = kNoKey;  // while no cell lists it
    StateId older = kNoState;
  };

  TupleNumbering numbering_{2};
  std::uint32_t key_bound_ = 0;
  std::vector<StateId> newest_;  // by cell
  std::vector<PartLink> links_;  // by part
};

}  // namespace almanac
