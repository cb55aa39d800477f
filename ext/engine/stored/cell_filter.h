// A query's conditions on the dimensions, for the stored cells of one input and for their zone maps. Like any filter,
// it may let too much through.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "chunks/directory.h"
#include "engine/filter/row_filter.h"

namespace almanac {

// A value that compares under BINARY as this one does under NOCASE or RTRIM. Its bytes may be in `buffer`.
Value fold_for_zone(Value value, Collation collation, std::string& buffer);

class CellFilter {
 public:
  CellFilter() = default;
  // The columns of both are positions in a key.
  CellFilter(RowFilter equalities, std::vector<Filter> ranges);

  const RowFilter& equalities() const { return equalities_; }
  bool admits_all() const { return equalities_.admits_all() && ranges_.empty(); }
  bool admits(Row key) const;
  // `folded` is the zone of the first dimension under its collation.
  bool may_admit(std::span<const ChunkEntry> key, const ZoneMap& folded, Collation leading) const;

 private:
  RowFilter equalities_;
  std::vector<Filter> ranges_;
};

}  // namespace almanac
