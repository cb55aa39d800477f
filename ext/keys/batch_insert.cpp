#include "keys/batch_insert.h"

#include <algorithm>
#include <utility>

#include "values/text.h"

namespace almanac {

BatchInsert::BatchInsert(sqlite::Database db, std::string start, std::size_t width)
    : db_(db), start_(std::move(start)), row_(width) {}

void BatchInsert::clear() {
  constexpr int kMostRows = 128;
  const int parameters = sqlite3_limit(db_.handle(), SQLITE_LIMIT_VARIABLE_NUMBER, -1);
  const int rows = std::clamp(parameters / static_cast<int>(row_.size()), 1, kMostRows);
  if (std::cmp_not_equal(std::exchange(rows_at_once_, rows), rows)) many_ = {};
  waiting_.clear();
  ignored_ = 0;
}

void BatchInsert::add(Row row) {
  waiting_.add(row);
  if (waiting_.size() == rows_at_once_) store_waiting(many_, rows_at_once_);
}

std::int64_t BatchInsert::finish() {
  if (waiting_.size() > 0) store_waiting(one_, 1);
  return ignored_;
}

void BatchInsert::store_waiting(sqlite::Statement& statement, std::uint32_t rows_at_once) {
  if (!statement) {
    const std::string marks = "(" + join(std::vector<std::string>(row_.size(), "?")) + ")";
    statement = db_.prepare(start_ + join(std::vector(rows_at_once, marks)));
  }
  for (std::uint32_t next = 0; next < waiting_.size();) {
    int parameter = 0;
    for (std::uint32_t i = 0; i < rows_at_once; ++i) {
      waiting_.get(next++, row_);
      for (const Value value : row_) statement.bind(++parameter, value);
    }
    statement.run();
    ignored_ += rows_at_once - sqlite3_changes64(db_.handle());
  }
  waiting_.clear();
}

}  // namespace almanac
