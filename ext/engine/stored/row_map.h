// Which cells each row of a main table went into, so that a note of a bare rowid is enough to find the cells to compute
// again, and their other rows. It costs three or four bytes a row, in
//
//   <report>_stored:rows(input, first, entries, PRIMARY KEY (input, first))
//
// `entries` has their count and then, for each row and cell from the rowid `first` on, the step in the rowid and the
// cell's id. The named value 'rows <input>' holds the sum of their checksums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/stored/cell_table.h"

namespace almanac {

struct RowInCell {
  std::int64_t row;
  std::int64_t cell;
};

class RowMap {
 public:
  static constexpr const char* kSuffix = "stored:rows";
  // Entries in a blob, or a few more to keep those of one row together.
  static constexpr std::size_t kBlockSize = 4096;

  // Leaves the table there and empty.
  static void reset(sqlite::Database db, const Identity& owner);
  RowMap(sqlite::Database db, const Identity& owner, const StoredFormat& format, std::size_t input);

  // Visits the blocks for which wants(first row, last row) holds, from the last to the first, and returns how many
  // entries there are in all. Throws MalformedBytes, at the latest after the last, unless all are as they were written.
  std::int64_t for_each(const std::function<bool(std::int64_t, std::int64_t)>& wants,
                        const std::function<void(std::span<const RowInCell>)>& visit) const;
  // Takes out the entries of the rows `removed`, and puts in `added`. Both must be in order of rows.
  void change(std::span<const std::int64_t> removed, std::span<const RowInCell> added);
  void clear();

 private:
  std::vector<RowInCell> take_block(std::int64_t row, std::int64_t& last_row);
  void write(std::span<const RowInCell> entries);

  sqlite::Database db_;
  std::string table_;
  Value input_;
  StoredChecksum checksum_;
};

}  // namespace almanac
