#include "aggregate/keyed_cells.h"

#include <algorithm>
#include <array>
#include <utility>

namespace almanac {

void KeyedCells::number_all(std::span<const StateId> cells, std::span<const std::uint32_t> keys,
                            std::span<StateId> parts) {
  if (cells.empty()) return;
  newest_.resize(std::max<std::size_t>(newest_.size(), std::ranges::max(cells) + 1), kNoState);
  key_bound_ = std::max(key_bound_, std::ranges::max(keys) + 1);
  numbering_.widen(std::array{key_bound_, static_cast<std::uint32_t>(newest_.size())});
  numbering_.number_all(std::array{keys, cells}, parts);
  links_.resize(size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (links_[parts[i]].key == kNoKey) links_[parts[i]] = {keys[i], std::exchange(newest_[cells[i]], parts[i])};
  }
}

StateId KeyedCells::part(StateId cell, std::uint32_t key) {
  StateId found = kNoState;
  number_all({&cell, 1}, {&key, 1}, {&found, 1});
  return found;
}

void KeyedCells::release(StateId cell) {
  while (cell < newest_.size() && newest_[cell] != kNoState)
    newest_[cell] = std::exchange(links_[newest_[cell]], {}).older;
}

std::int64_t KeyedCells::count_parts(StateId cell) const {
  std::int64_t count = 0;
  for_each_part(cell, [&](std::uint32_t /*key*/, StateId /*part*/) { ++count; });
  return count;
}

}  // namespace almanac
