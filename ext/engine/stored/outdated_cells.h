// The stored cells that have lost or changed a row. Each is known by its tag, its time class and its stripe.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/stored/partial_cell.h"
#include "engine/stored/stripes.h"

namespace almanac {

class OutdatedCells {
 public:
  struct CellPlace {
    CellTag tag;
    std::int64_t time_class;
    std::int64_t stripe_start;
    std::int64_t stripe_end;
  };

  OutdatedCells() = default;
  OutdatedCells(std::span<const RowInCell> entries, const Stripes& stripes);

  bool empty() const { return places_.empty(); }
  std::span<const CellPlace> places() const { return places_; }
  bool has_tag(CellTag tag) const { return low_bits_[tag % kLowBits] && !with_tag(tag).empty(); }
  bool contains(const RowInCell& entry) const { return low_bits_[entry.tag % kLowBits] && is_listed(entry); }
  bool contains(const PartialCell& cell) const {
    return contains(RowInCell{cell.first_row, cell.time_class, cell.tag});
  }
  // Those that have one of these tags.
  OutdatedCells only(std::vector<CellTag> tags) const;

 private:
  static constexpr std::size_t kLowBits = 1 << 14;

  void add(const CellPlace& place);
  std::span<const CellPlace> with_tag(CellTag tag) const;
  bool is_listed(const RowInCell& entry) const;

  std::vector<CellPlace> places_;   // by tag
  std::bitset<kLowBits> low_bits_;  // most tags are ruled out here
};

}  // namespace almanac
