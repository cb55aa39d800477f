// How SQLite itself would run a query that is taken apart. Each require_...() throws an Error that says why the query
// must be left to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/query/join_tree.h"
#include "engine/runtime/statement_cache.h"

namespace almanac {

class SqliteWay {
 public:
  // All but `sql` must outlive this object.
  SqliteWay(const FlatQuery& query, const JoinTree& tree, const std::string& sql, sqlite::Database db,
            StatementCache& statements);

  // Does it give the rows in the main table's own order, as the engine does?
  bool follows_main_table() const;
  // Fails if an index leads it to few rows, or if it would look at few rows of a large dimension.
  void require_slower() const;
  // An authorizer is told through which view a column is read, and may hide it in one place only.
  void require_same_rights() const;

 private:
  bool begins_with_full_scan() const;
  bool has_rows(const QueryTable& table, const std::string& where, std::uint64_t more_than) const;
  void require_many_rows(std::size_t table) const;

  const FlatQuery& query_;
  const JoinTree& tree_;
  std::string sql_;
  sqlite::Database db_;
  const AccessPath& path_;
  std::optional<std::size_t> first_table_;
  std::string first_index_;  // what follows that table's name in the first loop
};

}  // namespace almanac
