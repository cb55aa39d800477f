// What tracking needs to know of an ordinary table: what tells its rows apart, and how they can change unseen.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/catalog/input.h"

namespace almanac {

// What a trigger sees as the rowid of a row that SQLite has yet to number.
inline constexpr std::int64_t kUnnumbered = -1;

class TrackedTable {
 public:
  struct TableField {
    std::string name;
    bool generated;
    bool is_ignored = false;
    bool replaces_null;         // NOT NULL with a default, which REPLACE puts in after the triggers have looked
    std::string default_value;  // as SQL, if it is a literal
  };
  struct KeyTerm {
    const TableField* field;
    std::string collation;
    bool can_be_dropped;  // with its index, which is no constraint of the table
  };
  using UniqueKey = std::vector<KeyTerm>;

  TrackedTable(sqlite::Database db, Origin table);
  TrackedTable(const TrackedTable&) = delete;
  TrackedTable& operator=(const TrackedTable&) = delete;
  ~TrackedTable() = default;

  const Origin& origin() const { return table_; }
  std::string sql() const { return sqlite::qualified(table_.schema, table_.name); }
  // Empty, or why no trigger can tell which rows change.
  const std::string& obstacle() const { return obstacle_; }
  // The name of the rowid. Empty for WITHOUT ROWID, and where there is an obstacle.
  const std::string& rowid() const { return rowid_; }
  // Empty unless the table is WITHOUT ROWID.
  const UniqueKey& primary_key() const { return primary_key_; }
  // Through which REPLACE removes rows, and fires no DELETE trigger. The rowid is not among them.
  const std::vector<UniqueKey>& unique_keys() const { return unique_keys_; }
  bool is_generated(const std::string& column) const;
  // May VACUUM or a dump change its rowids?
  bool may_be_renumbered() const { return primary_key_.empty() && !declares_rowid_; }

  // `condition` is SQL on a row.
  std::int64_t count(const std::string& condition = {}) const;
  bool has_row(const std::string& condition) const;
  // INT64_MIN for no row, or no rowid().
  std::int64_t highest_rowid() const;
  // No trigger can tell a row that is given the rowid kUnnumbered from one that is appended, so it is compared.
  std::int64_t checksum_of_unnumbered() const;

  // For a reader to which only these columns matter: the others count as never filled.
  void ignore_all_but(std::span<const std::string> columns);
  // Dropping the last columns and adding them again fires no trigger and leaves the table's SQL as it was, but every
  // row has their defaults afterwards. So a reader notes the position of the last column that holds another value in
  // some row. This gives it for the rows that meet `condition`, or else `least`.
  std::size_t last_filled_column(const std::string& condition, std::size_t least) const;
  // Does a row that meets `condition` hold such a value at `position` or after it?
  bool is_filled_from(std::size_t position, const std::string& condition) const;

 private:
  void read_indexes();
  std::string is_filled(std::size_t position) const;
  std::string any_filled_from(std::size_t position) const;

  sqlite::Database db_;
  Origin table_;
  std::vector<TableField> fields_;
  std::string obstacle_;
  std::string rowid_;
  bool declares_rowid_ = false;
  UniqueKey primary_key_;
  std::vector<UniqueKey> unique_keys_;
};

}  // namespace almanac
