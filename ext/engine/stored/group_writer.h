// Turns rows into row groups. While one group is gathered, other threads encode the one before it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "chunks/directory.h"
#include "engine/runtime/workers.h"
#include "engine/scan/execution_context.h"
#include "engine/stored/chunk_table.h"
#include "vector/batch.h"

namespace almanac {

// The most that a group should hold.
struct GroupSize {
  std::size_t rows = kMostChunkRows;
  std::size_t bytes = SIZE_MAX;  // of texts and blobs
};

// In the units of WorkLimit, if so many changes fall on as many groups.
std::int64_t cost_of_rewriting(const Directory& directory, std::int64_t changes);

class GroupWriter {
 public:
  // It appends the groups to `directory`. The references outlive it.
  GroupWriter(Directory& directory, GroupSize size, ChunkWrites& writes, ExecutionContext& context);

  // First of all: lays the overlay over the groups that the directory has, and rewrites those that it touches. The
  // overlay's rows have all the columns. About `appended` more rows will follow. Throws MalformedBytes.
  void carry_over(const ChunkTable& chunks, Overlay& overlay, std::size_t appended);
  // Rows come in the order of their keys.
  void add(Row row) {
    gathered_.add(row);
    if (gathered_.size() == group_rows_ || gathered_.bytes() >= most_bytes_) end_group();
  }
  void add(const Batch& batch);
  // Ends the group, however small, and has all in the directory.
  void flush();

 private:
  // One column of the group that is being encoded.
  struct ColumnTask {
    ColumnTask();
    ColumnTask(const ColumnTask&) = delete;
    ColumnTask& operator=(const ColumnTask&) = delete;
    ~ColumnTask();

    Row values;
    std::string chunk;
    Arena zone_bytes;
    ZoneMap zone;
    Workers::Task task;
  };

  std::size_t first_small_group(const std::vector<RowGroup>& groups, std::size_t appended) const;
  void copy_rows(std::span<const RowStretch> stretches, const Overlay& overlay, const OpenChunks& chunks);
  void end_group();
  void store_encoded();

  Directory& directory_;
  std::size_t group_rows_;
  std::size_t most_bytes_;
  ChunkWrites& writes_;
  InterruptCheck& interrupts_;
  BatchBuilder gathered_;
  BatchBuilder encoded_;
  std::deque<ColumnTask> columns_;
  Workers workers_;  // last, so that its threads end before what they work on
};

}  // namespace almanac
