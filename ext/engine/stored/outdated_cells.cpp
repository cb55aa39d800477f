#include "engine/stored/outdated_cells.h"

#include <algorithm>

namespace almanac {

OutdatedCells::OutdatedCells(std::span<const RowInCell> entries, const Stripes& stripes) {
  std::vector<RowInCell> by_tag(entries.begin(), entries.end());
  std::ranges::sort(by_tag, {}, &RowInCell::tag);
  for (const RowInCell& entry : by_tag) {
    if (!contains(entry)) add({entry.tag, entry.time_class, stripes.start_of(entry.row), stripes.end_of(entry.row)});
  }
}

void OutdatedCells::add(const CellPlace& place) {
  places_.push_back(place);
  low_bits_.set(place.tag % kLowBits);
}

std::span<const OutdatedCells::CellPlace> OutdatedCells::with_tag(CellTag tag) const {
  return {std::ranges::lower_bound(places_, tag, {}, &CellPlace::tag),
          std::ranges::upper_bound(places_, tag, {}, &CellPlace::tag)};
}

bool OutdatedCells::is_listed(const RowInCell& entry) const {
  return std::ranges::any_of(with_tag(entry.tag), [&](const CellPlace& place) {
    return place.time_class == entry.time_class && place.stripe_start <= entry.row && entry.row <= place.stripe_end;
  });
}

OutdatedCells OutdatedCells::only(std::vector<CellTag> tags) const {
  std::ranges::sort(tags);
  OutdatedCells some;
  for (const CellPlace& place : places_) {
    if (std::ranges::binary_search(tags, place.tag)) some.add(place);
  }
  return some;
}

}  // namespace almanac
