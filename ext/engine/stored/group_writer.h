// Turns rows into row groups. While one group is gathered, other threads encode the one before it.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "chunks/directory.h"
#include "engine/execution/workers.h"
#include "engine/stored/chunk_table.h"
#include "vector/batch.h"

namespace almanac {

class GroupWriter {
 public:
  // Stores a chunk, and returns its id.
  using Store = std::function<std::int64_t(std::string_view chunk)>;

  // It appends the groups to `directory`, which outlives it. A group has at most `group_rows`.
  GroupWriter(Directory& directory, std::size_t group_rows, Store store, Connection& connection,
              InterruptCheck& interrupts);

  // Rows come in the order of their keys.
  void add(Row row) {
    gathered_.add(row);
    if (gathered_.size() == group_rows_ || gathered_.bytes() >= most_bytes_) end_group();
  }
  void add(const Batch& batch);
  // The rows that are in no group yet.
  std::size_t waiting() const { return gathered_.size(); }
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

  void end_group();
  void store_encoded();

  Directory& directory_;
  std::size_t group_rows_;
  std::size_t most_bytes_;
  Store store_;
  InterruptCheck& interrupts_;
  BatchBuilder gathered_;
  BatchBuilder encoded_;
  std::deque<ColumnTask> columns_;
  Workers workers_;  // last, so that its threads end before what they work on
};

}  // namespace almanac
