// Writes a column index: all of it, or just the row groups that changes touch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/column_index/keyed_table.h"
#include "engine/stored/group_writer.h"
#include "engine/stored/stored_cache.h"

namespace almanac {

// Empty, or what the input is that an index in `schema` cannot take.
std::string obstacle_to_indexing(sqlite::Database db, const std::string& schema, const Input& input);

class IndexStorage final : public StoredCache {
 public:
  IndexStorage(const Operator& index, const Input& input, std::vector<std::size_t> columns, std::size_t group_rows);

  StoredStatus status(bool with_afresh) const override;
  CacheSources sources() const override;
  void fold(RefreshScope& scope, ChunkWrites& writes) const override;
  void build(RefreshScope& scope, ChunkWrites& writes) const override;
  void clear(const std::string& problem) const override;

 private:
  sqlite::Database db() const { return owner().connection().db(); }
  const Origin& table() const;
  // In SQL, the key first.
  std::vector<std::string> columns_of(const KeyedTable& table) const;
  void append(const KeyedTable& table, std::optional<std::int64_t> floor, RefreshScope& scope,
              ExecutionContext& context, GroupWriter& writer) const;

  const Input& input_;
  std::vector<std::size_t> columns_;
  std::size_t group_rows_;
};

}  // namespace almanac
