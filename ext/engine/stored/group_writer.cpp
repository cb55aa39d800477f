#include "engine/stored/group_writer.h"

#include <algorithm>
#include <utility>

#include "engine/execution/memory_budget.h"
#include "values/checksum.h"

namespace almanac {
namespace {

// Wide rows make groups of fewer, so that the memory for one is bounded.
constexpr std::size_t kMostGroupValues = 1 << 21;
constexpr std::size_t kMostGroupBytes = 16 << 20;
constexpr std::size_t kValuesWorthAThread = 1 << 16;

std::size_t longest_blob(sqlite::Database db) {
  return static_cast<std::size_t>(sqlite3_limit(db.handle(), SQLITE_LIMIT_LENGTH, -1));
}

}  // namespace

GroupWriter::ColumnTask::ColumnTask()
    : task([this] {
        chunk = encode_chunk(values);
        zone_bytes.clear();
        zone = ZoneMap::of(values, zone_bytes);
      }) {}

// What a task allocates is not counted against memory_limit, so neither is its release.
GroupWriter::ColumnTask::~ColumnTask() {
  const MemoryBudget::Counting uncounted(nullptr);
  std::string().swap(chunk);
  zone_bytes = {};
}

// A value takes at most 20 bytes beside its own, so a chunk stays within SQLite's limit unless one value nearly fills
// it.
GroupWriter::GroupWriter(Directory& directory, std::size_t group_rows, Store store, Connection& connection,
                         InterruptCheck& interrupts)
    : directory_(directory),
      group_rows_(
          std::min({group_rows, kMostGroupValues / directory.columns.size(), longest_blob(connection.db()) / 80 + 1})),
      most_bytes_(std::min(kMostGroupBytes, longest_blob(connection.db()) / 4)),
      store_(std::move(store)),
      interrupts_(interrupts),
      gathered_(directory.columns.size()),
      encoded_(directory.columns.size()),
      columns_(directory.columns.size()),
      workers_(connection.config().threads) {}

void GroupWriter::add(const Batch& batch) {
  std::vector<Value> row(batch.width());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch.get(i, row);
    add(row);
  }
}

void GroupWriter::end_group() {
  store_encoded();
  std::swap(gathered_, encoded_);
  const Batch& rows = encoded_.batch();
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    columns_[column].values = rows.column(column);
    workers_.submit(columns_[column].task);
  }
  if (rows.size() * rows.width() >= kValuesWorthAThread) workers_.wake();
}

void GroupWriter::store_encoded() {
  if (encoded_.size() == 0) return;
  RowGroup group{.rows = encoded_.size()};
  Arena& bytes = directory_.bytes;
  for (ColumnTask& column : columns_) {
    workers_.finish(column.task, interrupts_);
    if (group.last_key.size() < directory_.key_width) group.last_key.push_back(bytes.keep(column.values.back()));
    group.chunks.push_back({store_(column.chunk), column.chunk.size(), checksum(column.chunk),
                            ZoneMap{bytes.keep(column.zone.least), bytes.keep(column.zone.greatest)}});
  }
  directory_.groups.push_back(std::move(group));
  encoded_.clear();
}

void GroupWriter::flush() {
  if (gathered_.size() > 0) end_group();
  store_encoded();
}

}  // namespace almanac
