#include "engine/tracking/log_readers.h"

#include <algorithm>

#include "engine/catalog/catalog.h"
#include "engine/core/format.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr const char* kReadersTable = "almanac_log_readers";
constexpr const char* kReaderColumns =
    "reader, source, log, checksum, followed, columns, names_rowid, position, mark, steady, rows, churn, filled, "
    "schema_version";

std::string readers_layout() { return "(" + std::string(kReaderColumns) + ", CHECK (1))"; }

ReaderPosition position_in(const sqlite::Statement& row) {
  // Whatever the file holds, no sum of these overflows.
  const auto count = [&](int column) { return std::clamp<std::int64_t>(row.integer(column), 0, INT64_MAX / 8); };
  ReaderPosition at{.reader = row.text(0),
                    .source = row.text(1),
                    .log = row.integer(2),
                    .checksum = row.integer(3),
                    .followed = row.integer(4) != 0,
                    .ignores_other_columns = row.integer(4) == 2,
                    .names_rowid = row.integer(6) != 0,
                    .position = row.column(7).is_null() ? std::nullopt : std::optional(count(7)),
                    .mark = row.integer(8),
                    .steady = row.integer(9) != 0,
                    .rows = count(10),
                    .churn = count(11),
                    .filled = count(12),
                    .schema_version = row.integer(13),
                    .rowid = row.integer(14)};
  const std::string columns = row.text(5);
  for (const Token& token : tokenize(columns)) {
    if (!token.is(",")) at.columns.push_back(token.unquoted());
  }
  return at;
}

}  // namespace

std::string LogReaders::sql() const { return sqlite::qualified(schema_, kReadersTable); }

std::vector<ReaderPosition> LogReaders::select(const std::string& condition, Value value) const {
  std::vector<ReaderPosition> found;
  const std::string definition = catalog::definition(db_, schema_, "table", kReadersTable);
  if (!definition.starts_with("CREATE TABLE ") || !definition.ends_with(readers_layout())) return found;
  sqlite::Statement row = db_.prepare("SELECT " + std::string(kReaderColumns) + ", rowid FROM " + sql() + " WHERE " +
                                      condition + " ORDER BY source, reader");
  for (row.with({value}); row.step();) found.push_back(position_in(row));
  return found;
}

std::vector<ReaderPosition> LogReaders::of_reader(const std::string& reader) const {
  return select("reader = ?1 COLLATE NOCASE", Value::of_text(reader));
}

std::vector<ReaderPosition> LogReaders::of_readers_starting(const std::string& prefix) const {
  return select("substr(reader, 1, length(?1)) = ?1 COLLATE NOCASE", Value::of_text(prefix));
}

std::vector<ReaderPosition> LogReaders::of_table(const std::string& table) const {
  return select("log <> 0 AND (?1 = '' OR source = ?1 COLLATE NOCASE)", Value::of_text(table));
}

std::vector<ReaderPosition> LogReaders::of_log(std::int64_t log) const {
  return select("log = ?1", Value::of_integer(log));
}

std::int64_t LogReaders::highest_log() const {
  constexpr std::int64_t kMostLogs = 100'000'000;
  const std::vector<ReaderPosition> last =
      select("log = (SELECT max(log) FROM " + sql() + " WHERE log < ?1)", Value::of_integer(kMostLogs));
  return last.empty() ? 0 : last[0].log;
}

void LogReaders::write(const ReaderPosition& at, std::int64_t rowid) const {
  std::vector<std::string> quoted;
  for (const std::string& column : at.columns) quoted.push_back(quote(column));
  const std::string columns = join(quoted);
  const auto integer = [](std::int64_t number) { return Value::of_integer(number); };
  db_.execute(
      "REPLACE INTO " + sql() + "(" + kReaderColumns + ", rowid) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {Value::of_text(at.reader), Value::of_text(at.source), integer(at.log), integer(at.checksum),
       integer(at.ignores_other_columns ? 2 : int{at.followed}), Value::of_text(columns),
       integer(at.names_rowid ? 1 : 0), at.position ? integer(*at.position) : Value{}, integer(at.mark),
       integer(at.steady ? 1 : 0), integer(at.rows), integer(at.churn), integer(at.filled), integer(at.schema_version),
       integer(rowid)});
}

void LogReaders::add(const ReaderPosition& position) const {
  if (db_.type_of(schema_, kReadersTable).empty()) db_.execute("CREATE TABLE " + sql() + readers_layout());
  require_ordinary_table(db_, schema_, kReadersTable);
  sqlite::Statement lowest = db_.prepare("SELECT min(coalesce(min(rowid), 0), 0) - 1 FROM " + sql());
  lowest.step();
  const std::int64_t rowid = lowest.integer(0);
  lowest.reset();
  write(position, rowid);
}

void LogReaders::update(const ReaderPosition& position) const { write(position, position.rowid); }

void LogReaders::remove(const ReaderPosition& position, Connection& connection) const {
  db_.execute("DELETE FROM " + sql() + " WHERE rowid = ?1", {Value::of_integer(position.rowid)});
  connection.drop_later(schema_, kReadersTable);
}

}  // namespace almanac
