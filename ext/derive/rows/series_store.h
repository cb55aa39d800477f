// The derived rows of one definition, wherever they are kept. A series is named by its `key`, the dimensions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "derive/binding/series_table.h"
#include "engine/runtime/statement_cache.h"
#include "engine/scan/execution_context.h"
#include "values/key.h"

namespace almanac::derive {

class SeriesStore {
 public:
  static void create(const SeriesTable& table);

  // Throws unless the rows can be read and written.
  explicit SeriesStore(const SeriesTable& table);

  bool empty();
  bool has_triggers() const;
  void each_key(const Sink& sink);
  // The key as the series' rows hold it: a column's type may have turned '7' into 7. It is `key` itself while there
  // are none, and lasts until the next call.
  Row held_key(Row key);
  // An empty set that tells held keys apart as the table does.
  Groups key_set() const { return Groups(target_.input->collations(std::span(target_.columns).first(width_))); }
  // These two throw for a key that the own table's types would alter, as after the input was made anew with others.
  std::optional<Instant> newest(Row key) { return edge(key, true); }
  std::optional<Instant> oldest(Row key) { return edge(key, false); }
  // Throws Damaged if a stored time is not as a run writes it.
  void verify();

  // Rows of one series, by time. Each is its time as written, its values and its rowid.
  struct StoredRows {
    std::vector<std::pair<Instant, std::uint32_t>> times;
    RowStore rows;
  };
  StoredRows load(Row key, Interval interval);
  // Of a row of the operator. Nothing if there is none with that rowid.
  std::optional<Instant> find(std::int64_t rowid, std::vector<OwnedValue>& key);

  // Would the row change if it were given these values?
  bool differs(Row key, const StoredRows& stretch, std::uint32_t row, Row values);

  // These return the operator's row, which lasts until the next call.
  Row insert(Row key, Instant time, Row values);
  // As insert(), and faster. The row may be held back until flush(), which must come before any other call or key.
  Row append(Row key, Instant time, Row values);
  void flush(Row key);
  Row update(Row key, const StoredRows& stretch, std::uint32_t row, Row values);
  void remove(Row key, const StoredRows& stretch, std::uint32_t row);
  void remove(std::int64_t rowid);
  // Returns how many rows the series had.
  std::int64_t remove_all(Row key);

 private:
  std::optional<Instant> edge(Row key, bool newest);
  Instant time_in(Value cell) const;
  Value written(Instant time) { return writer_.write(time, Precision::kTick, target_.times.encoding); }
  Value label(Instant time);                                          // the same, for a new row
  std::size_t row_width() const { return columns_.size() - width_; }  // without the key
  std::string insertion(std::size_t rows) const;
  Row assemble(Row key, Value time, Row values);
  sqlite::Statement& prepared(const std::string& sql) { return statements_.get(sql); }
  // ?1 to ?n are the key; the time, the values and the rowid follow.
  std::string parameter(std::size_t column) const { return "?" + std::to_string(column + 1); }
  std::string in_series() const;
  std::string at_row() const;
  // For each value: its column, `between`, its parameter, and `after`.
  std::vector<std::string> with_values(const char* between, const char* after) const;
  // Binds the key, the values, and the time and rowid of the stored row that was last got.
  sqlite::Statement& at_stored(sqlite::Statement& statement, Row key, Row values);

  const OutputTable& target_;
  sqlite::Database db_;
  std::string schema_;  // the operator's
  std::size_t width_;
  std::string from_;
  std::vector<std::string> columns_;  // by position in the operator's row
  std::string rowid_ = "NULL";
  std::string own_rows_ = "1";  // a condition
  StatementCache statements_;
  TypeGuard key_types_;
  sqlite::Statement key_query_;
  sqlite::Statement newest_query_;
  sqlite::Statement oldest_query_;
  sqlite::Statement insert_;
  sqlite::Statement insert_batch_;
  sqlite::Statement update_;
  std::vector<Value> queued_;
  Arena arena_;
  TimeWriter writer_;
  std::vector<Value> row_;
  std::vector<Value> stored_;
  std::vector<Value> held_key_;
  Arena held_bytes_;
};

}  // namespace almanac::derive
