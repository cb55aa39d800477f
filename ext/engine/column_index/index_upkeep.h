// Writes a column index: all of it, or just the row groups that changes touch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/column_index/current_index.h"
#include "engine/execution/execution_context.h"
#include "engine/stored/group_writer.h"

namespace almanac {

class IndexUpkeep {
 public:
  // `columns` are the names of those to keep.
  IndexUpkeep(const Operator& index, const Origin& table, const std::vector<std::string>& columns,
              std::size_t group_rows);

  // A table that cannot be followed or read is no error: the index then holds only the reason.
  void build();
  // Throws an Error or Damaged if only build() will do, and may have done half its work by then.
  void fold();

 private:
  void clear() const;
  void write_all();
  GroupWriter writer_for(Directory& directory, ChunkTable& chunks);
  void append(const std::string& condition, GroupWriter& writer);
  std::size_t first_small_group(const std::vector<RowGroup>& groups, std::size_t appended) const;

  Connection& connection_;
  Identity identity_;
  KeyedTable table_;
  std::vector<std::string> columns_;  // in SQL, the key first
  std::size_t group_rows_;
  ExecutionContext context_;
  ScanStatistics statistics_;
};

}  // namespace almanac
