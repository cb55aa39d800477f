// The cells of a stored report, in <report>_stored:cells(id INTEGER PRIMARY KEY, hash, key, content).
//
//   hash     32 bits of a checksum of the key, whose index is a third of the size of one on the key
//   key      the numbers of the input, the time class and the stripe, then the key columns' values as they are spelled
//   content  the number of the cell's first row, and the aggregates' states
//
// The last two are in the form of values/serialization.h. The named value 'cells' holds the sum of a checksum of each
// row.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/stored/stored_cache.h"
#include "values/arena.h"

namespace almanac {

// Leaves the companion there and empty. `columns` is in parentheses.
void reset_stored_table(sqlite::Database db, const Identity& owner, std::string_view suffix, std::string_view columns);

// The rows of one input that agree in their key columns.
struct PartialCell {
  std::int64_t id = 0;  // 0 while it is not stored
  std::string_view key;
  std::int64_t first_row;
  std::string_view states;
};

// A sum of checksums, kept among a report's named values. It tells when rows were changed by another hand.
class StoredChecksum {
 public:
  StoredChecksum(const StoredFormat& format, std::string name)
      : format_(format), name_(std::move(name)), sum_(static_cast<std::uint64_t>(format.integer(name_, 0))) {}

  void add(std::uint64_t checksum) { sum_ += checksum; }
  void remove(std::uint64_t checksum) { sum_ -= checksum; }
  void clear() { sum_ = 0; }
  void save() const { format_.set(name_, Value::of_integer(static_cast<std::int64_t>(sum_))); }
  // Throws MalformedBytes.
  void require(std::uint64_t sum) const;

 private:
  const StoredFormat& format_;
  std::string name_;
  std::uint64_t sum_;
};

// The cells that it returns have their bytes in `arena`.
class CellTable {
 public:
  static constexpr const char* kSuffix = "stored:cells";

  // Leaves the table there and empty.
  static void reset(sqlite::Database db, const Identity& owner);
  CellTable(sqlite::Database db, const Identity& owner, const StoredFormat& format);

  // Throws MalformedBytes, at the latest after the last, unless they are as they were written.
  void for_each(Arena& arena, const std::function<void(const PartialCell&)>& visit) const;
  std::optional<PartialCell> find(std::string_view key, Arena& arena);
  // Throws MalformedBytes if there is none.
  PartialCell at(std::int64_t id, Arena& arena);
  std::int64_t highest_id() const;
  std::int64_t size() const { return db_.scalar("SELECT count(*) FROM " + table_).get().integer(); }

  // These count once save() is called.
  void insert(const PartialCell& cell);
  void erase(const PartialCell& cell);
  void save() const { checksum_.save(); }

 private:
  std::optional<PartialCell> fetch(sqlite::Statement& statement, std::string_view condition,
                                   std::initializer_list<Value> values, Arena& arena);
  std::string_view content_of(const PartialCell& cell);

  sqlite::Database db_;
  std::string table_;
  StoredChecksum checksum_;
  sqlite::Statement by_key_;
  sqlite::Statement by_id_;
  sqlite::Statement insert_;
  sqlite::Statement erase_;
  std::string content_;
};

}  // namespace almanac
