// Reads parts of an input through an index on its key columns and its time. A `key` holds a value per key column.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "derive/spelling.h"
#include "engine/execution/execution_context.h"

namespace almanac::derive {

class Seeker {
 public:
  // Where `ids` is not empty, the last key column is taken to hold only those. Nothing if no index serves.
  static std::optional<Seeker> over(sqlite::Database db, const Input& input, std::vector<std::size_t> key_columns,
                                    std::span<const OwnedValue> ids, std::size_t time);

  // Each key that has rows, at a seek per key.
  void each_key(const Sink& sink);
  // Gives times in the order of the index, or against it, until `enough` returns true.
  void walk(Row key, bool backward, const std::function<bool(Value)>& enough);
  // The time in the row with the greatest rowid. Nothing where the input has no rowid.
  std::optional<OwnedValue> last_written();

  void fetch(Row key, const ValueRange& range, std::span<const std::size_t> columns, const Sink& sink);
  // The rows under all ids whose time lies from `least` to `greatest`. `key` has no id. Precondition: a table.
  void fetch_in_input_order(Row key, Value least, Value greatest, std::span<const std::size_t> columns,
                            const Sink& sink);

  // " WHERE ...", with the key as ?1, ?2, ...
  std::string where(std::size_t key_size) const;

 private:
  Seeker(sqlite::Database db, const Input& input, std::vector<std::size_t> key_columns, std::span<const OwnedValue> ids,
         std::size_t time);

  const std::string& name(std::size_t column) const { return relation_->columns[column]; }
  bool is_listed(std::size_t position) const { return !ids_.empty() && position + 1 == key_columns_.size(); }
  std::string where_before(std::size_t level) const;
  bool seeks(std::size_t level, std::size_t column) const;
  void descend(std::size_t level, std::vector<OwnedValue>& key, const Sink& sink);
  sqlite::Statement& prepared(const std::string& sql);
  std::string select(std::span<const std::size_t> columns) const;

  sqlite::Database db_;
  const Relation* relation_;
  std::vector<std::size_t> key_columns_;
  std::vector<std::size_t> levels_;  // positions in a key, in the order of the index
  std::span<const OwnedValue> ids_;
  std::size_t time_;
  std::map<std::string, sqlite::Statement> statements_;
};

}  // namespace almanac::derive
