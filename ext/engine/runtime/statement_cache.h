// Statements that are prepared once, and what SQLite's planner makes of them.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "sqlite/database.h"

namespace almanac {

// How SQLite would find a query's rows. It is read from EXPLAIN QUERY PLAN, whose wording may change, so it may decide
// a speed but never a result.
struct AccessPath {
  bool seeks = false;   // every table is searched, by its key or by a lasting index
  bool covered = true;  // every search finds all that it needs in the b-tree that it searches
  bool sorts = false;   // ORDER BY, GROUP BY or DISTINCT needs a temporary b-tree
  // The outermost, such as "SCAN t" or "SEARCH t USING INDEX i (a=?)". Empty where something else runs first.
  std::string first_loop = {};

  // Of the last search.
  std::size_t equalities = 0;  // the leading columns of the index that are fixed
  bool has_range = false;      // is the next one bounded?
  bool skips = false;          // does it go through all values of a leading column?
};

// Keep one no longer than a statement or a virtual table: a statement kept for the connection blocks sqlite3_close.
class StatementCache {
 public:
  explicit StatementCache(sqlite::Database db) : db_(db) {}

  // The same object for the same SQL, as its last user left it. For `from_schema`, see sqlite::Statement.
  sqlite::Statement& get(const std::string& sql, bool from_schema = false);

  // For a user that may overlap with another of the same SQL, who then gets a statement of its own.
  sqlite::Statement borrow(const std::string& sql, bool from_schema);
  void give_back(const std::string& sql, sqlite::Statement statement) noexcept;

  const AccessPath& access_path(const std::string& sql);

 private:
  sqlite::Database db_;
  std::map<std::string, sqlite::Statement> statements_;
  std::map<std::string, AccessPath> paths_;
};

}  // namespace almanac
