// The table that holds a store's chunks: <owner>_<suffix>(id INTEGER PRIMARY KEY, content). The ids 0, -1, -2 and so on
// are records, which carry their own checksums; those that are directories say which of the others are their chunks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chunks/directory.h"
#include "chunks/overlay.h"
#include "engine/core/connection.h"

namespace almanac {

// For reading. Each call throws MalformedBytes unless it finds what was written.
class ChunkTable {
 public:
  // Leaves the table there and empty.
  static void reset(sqlite::Database db, const Identity& owner, std::string_view suffix);
  // Throws Damaged unless it is an ordinary table.
  ChunkTable(sqlite::Database db, const Identity& owner, std::string_view suffix);

  std::string record(std::size_t number) const;
  Directory directory(std::size_t number = 0) const { return Directory::deserialize(record(number)); }
  OpenChunks open(const RowGroup& group, std::span<const std::size_t> columns) const;
  // Their bytes, which have yet to be checked.
  void fetch(const RowGroup& group, std::span<const std::size_t> columns, std::span<std::string> bytes) const;
  // What has become of the rows of the overlay's next group.
  std::vector<RowStretch> stretches_of(const RowGroup& group, Overlay& overlay) const;
  void verify(const Directory& directory) const;
  std::int64_t highest_id() const;

 private:
  sqlite::Database db_;
  std::string schema_;
  std::string name_;
};

// Changes to such a table. They are made at once, or else held back until write_held().
class ChunkWrites {
 public:
  static constexpr std::size_t kAtOnce = 0;

  // New chunks get the ids above `highest_id`. Holding back more than `most_held` bytes throws TooMuchWork.
  ChunkWrites(sqlite::Database db, std::string table, std::int64_t highest_id, std::size_t most_held);

  // Returns its id.
  std::int64_t insert(std::string_view chunk);
  void erase(const RowGroup& group);
  void set_record(std::size_t number, std::string_view body);
  // They stay held, for another try if the commit is refused.
  void write_held();

 private:
  struct ChunkWrite {
    std::int64_t id;
    std::string content;  // empty to delete
  };
  void add(ChunkWrite write);

  sqlite::Database db_;
  std::string table_;
  std::int64_t highest_id_;
  std::size_t most_held_;
  std::size_t held_bytes_ = 0;
  std::vector<ChunkWrite> held_;
  sqlite::Statement replace_;
  sqlite::Statement delete_;
};

}  // namespace almanac
