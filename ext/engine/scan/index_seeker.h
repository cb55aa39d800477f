// Reads parts of an input through an index on its key columns and its time. A `key` holds a value per key column.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/scan_request.h"
#include "engine/filter/row_filter.h"
#include "engine/runtime/statement_cache.h"
#include "intervals/time_ranges.h"

namespace almanac {

class IndexSeeker {
 public:
  // Where `ids` is not empty, the last key column is taken to hold only those. Nothing if no index serves.
  static std::optional<IndexSeeker> over(sqlite::Database db, const Input& input, std::vector<std::size_t> key_columns,
                                         std::span<const OwnedValue> ids, std::size_t time);

  // Each key that has rows and that `filter` admits, at a seek per key, until `enough` returns true. Under a filter,
  // some may come twice.
  void each_key(const RowFilter& filter, const std::function<bool(Row)>& enough);
  // Gives the rows that have a time, in the order of the index or against it, until `enough` returns true.
  void walk(Row key, bool backward, std::span<const std::size_t> columns, const std::function<bool(Row)>& enough);
  // The time in the row with the greatest rowid. Nothing where the input has no rowid.
  std::optional<OwnedValue> last_written();

  // Are there at least `count` rows under the ids?
  bool has_rows(std::int64_t count);
  // Would a scan go through about that many, or more?
  bool scans_more_than(std::int64_t count);

  void fetch(Row key, const ValueRange& range, std::span<const std::size_t> columns,
             const std::function<bool(Row)>& enough);
  // The rows under all ids whose time lies from `least` to `greatest`. `key` has no id. Precondition: a table.
  void fetch_in_input_order(Row key, Value least, Value greatest, std::span<const std::size_t> columns,
                            const Sink& sink);

  // Deletes the rows in `range` that meet `condition`, after bind() has set its parameters, which are numbered from
  // key.size() + 3. Precondition: a table.
  void erase(Row key, const ValueRange& range, const std::string& condition,
             const std::function<void(sqlite::Statement&)>& bind);

 private:
  IndexSeeker(sqlite::Database db, const Input& input, std::vector<std::size_t> key_columns,
              std::span<const OwnedValue> ids, std::size_t time);

  const std::string& name(std::size_t column) const { return relation_->columns[column]; }
  bool is_listed(std::size_t position) const { return !ids_.empty() && position + 1 == key_columns_.size(); }
  std::string where(std::size_t key_size) const;
  std::string among_ids() const;
  bool has_rows_where(const std::string& condition, std::int64_t count);
  std::string where_before(std::size_t level) const;
  bool seeks(std::size_t level, std::size_t column);
  const Filter* listing(std::size_t position, const RowFilter& filter) const;
  bool descend(std::size_t level, std::vector<OwnedValue>& key, const RowFilter& filter,
               const std::function<bool(Row)>& enough);
  sqlite::Statement& prepared(const std::string& sql) { return statements_.get(sql, relation_->from_schema); }
  sqlite::Statement& in_range(const std::string& head, Row key, const ValueRange& range, const std::string& tail = {});
  std::string select(std::span<const std::size_t> columns) const;

  const Input* input_;
  const Relation* relation_;
  std::vector<std::size_t> key_columns_;
  std::vector<std::size_t> levels_;  // positions in a key, in the order of the index
  std::span<const OwnedValue> ids_;
  std::size_t time_;
  StatementCache statements_;
};

}  // namespace almanac
