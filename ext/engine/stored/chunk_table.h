// The table that holds a store's chunks: <owner>_<suffix>(id INTEGER PRIMARY KEY, bytes). Directories have the ids 0,
// -1, -2 and so on, and say which of the others are their chunks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chunks/directory.h"
#include "chunks/overlay.h"
#include "engine/table/connection.h"
#include "sqlite/blob_reader.h"

namespace almanac {

class ChunkTable {
 public:
  // Leaves the table there and empty.
  static void reset(sqlite::Database db, const Identity& owner, std::string_view suffix);
  // Throws Damaged unless it is an ordinary table.
  ChunkTable(sqlite::Database db, const Identity& owner, std::string_view suffix);

  // From now on, and while this object lives, the connection sees no commit of another.
  void hold_snapshot();

  // Each of these throws MalformedBytes unless it finds what was written.
  Directory directory(std::size_t number = 0);
  // `previous` holds the chunks of the same columns in another group, or none.
  OpenChunks open(const RowGroup& group, std::span<const std::size_t> columns, const OpenChunks& previous = {});
  void verify(const Directory& directory);

  void write(const Directory& directory, std::size_t number = 0);
  // Returns its id.
  std::int64_t insert(std::string_view chunk);
  void erase(const RowGroup& group);

  sqlite::Database db() const { return db_; }

 private:
  std::string read(const ChunkEntry& entry);

  sqlite::Database db_;
  std::string table_;
  sqlite::BlobReader blobs_;
  sqlite::Statement snapshot_;
  sqlite::Statement insert_;
};

}  // namespace almanac
