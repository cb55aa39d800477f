#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "values/numbering.h"

namespace almanac {

// Numbers tuples of small numbers 0, 1, 2, ... The parts lie side by side in one key, the first lowest, and each in as
// few bits as it needs, so that a table of most of their combinations is indexed directly.
class TupleNumbering {
 public:
  using Parts = std::span<const std::span<const std::uint32_t>>;

  explicit TupleNumbering(std::size_t width) : shifts_(width + 1) {}

  // From now on each part is below its bound. False, with nothing changed, if that takes more than 64 bits.
  // Precondition: no bound is lower than before.
  bool widen(std::span<const std::uint32_t> bounds);
  // `parts` has a column for each part.
  void number_all(Parts parts, std::span<std::uint32_t> numbers);

  std::uint32_t part(std::uint32_t number, std::size_t position) const {
    return part_of(numbering_.key(number), position);
  }
  std::uint32_t size() const { return numbering_.size(); }

 private:
  std::uint32_t part_of(std::uint64_t key, std::size_t position) const {
    const unsigned bits = shifts_[position + 1] - shifts_[position];
    return static_cast<std::uint32_t>(key >> shifts_[position] % 64 & ((std::uint64_t{1} << bits) - 1));
  }

  std::vector<unsigned> shifts_;  // of each part, and then the bits of all
  Numbering numbering_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace almanac
