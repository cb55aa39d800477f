// Which cells each row of a main table went into, so that a note of a bare rowid is enough to find the cells to compute
// again, and their other rows. It is a store whose three columns are those of RowInCell, and all of them its key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/stored/group_writer.h"
#include "engine/stored/outdated_cells.h"
#include "engine/stored/work_limit.h"

namespace almanac {

// Rowids are given in order. Any call may throw MalformedBytes.
class RowMap {
 public:
  static constexpr std::size_t kGroupRows = 16'384;

  static Directory empty_directory() { return {.columns = {"row", "time", "tag"}, .key_width = 3}; }
  static void write(const RowInCell& entry, GroupWriter& writer);

  RowMap(const ChunkTable& chunks, std::size_t record);

  Directory& directory() { return directory_; }
  std::vector<RowInCell> entries_of(std::span<const std::int64_t> rows) const;
  std::optional<std::int64_t> highest_row_but(std::span<const std::int64_t> rows) const;
  std::vector<std::int64_t> rows_of(const OutdatedCells& cells) const;

  // Takes out some entries and puts in others, both in order. The writer, which is that of directory(), can then go on
  // with about `appended` more.
  void change(std::span<const RowInCell> removed, std::span<const RowInCell> added, std::size_t appended,
              WorkLimit& limit, GroupWriter& writer) const;

 private:
  std::vector<RowInCell> entries_in(const RowGroup& group) const;

  const ChunkTable& chunks_;
  Directory directory_;
};

}  // namespace almanac
