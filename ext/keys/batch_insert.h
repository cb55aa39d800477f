// Inserts many rows a statement, which keeps its place in the b-trees and so is about twice as fast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sqlite/database.h"
#include "values/row_store.h"

namespace almanac {

class BatchInsert {
 public:
  // `start` is the INSERT up to and with VALUES.
  BatchInsert(sqlite::Database db, std::string start, std::size_t width);

  // The row is stored by finish() at the latest.
  void add(Row row);
  // Returns how many of the rows since clear() the statement has ignored.
  std::int64_t finish();
  // Also forgets the rows that a failure has left waiting.
  void clear();

 private:
  void store_waiting(sqlite::Statement& statement, std::uint32_t rows_at_once);

  sqlite::Database db_;
  std::string start_;
  std::vector<Value> row_;
  std::uint32_t rows_at_once_ = 1;
  RowStore waiting_;
  std::int64_t ignored_ = 0;
  sqlite::Statement one_, many_;
};

}  // namespace almanac
