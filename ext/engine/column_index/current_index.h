// A column index at this moment: its row groups, and what has happened to its table since they were written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/column_index/keyed_table.h"
#include "engine/stored/chunk_table.h"
#include "engine/stored/refresh_scope.h"

namespace almanac {

class CurrentIndex {
 public:
  // Throws an Error or Damaged that says why, if the row groups cannot serve. It writes nothing.
  CurrentIndex(Connection& connection, Identity index, const Origin& table);

  const Identity& identity() const { return identity_; }
  const KeyedTable& table() const { return table_; }
  const ChunkTable& chunks() const { return chunks_; }
  Directory& directory() { return directory_; }
  const RowChanges& changes() const { return changes_; }
  // The position of a column in the directory.
  std::optional<std::size_t> find(const std::string& column) const;
  // Throws if so many rows have changed that the table is quicker to read.
  void require_worth_reading() const;

  // Lets others commit. Only what has been fetched or comes with a checksum may be used afterwards.
  void release_snapshot() { snapshot_ = {}; }

  // Fetches these columns of the rows that have changed, but for those that are appended.
  Overlay overlay(std::span<const std::string> columns);
  // The rows that come after all those of the groups and the overlay; nothing if there are none. Call it after
  // overlay().
  std::optional<RowidRange> appended() const;

 private:
  std::optional<std::int64_t> highest_unchanged_rowid();

  Connection& connection_;
  Identity identity_;
  KeyedTable table_;
  sqlite::Statement snapshot_;
  ChunkTable chunks_;
  Directory directory_;
  RowChanges changes_;
  std::optional<std::int64_t> floor_;  // any row above this rowid may be new
};

}  // namespace almanac
