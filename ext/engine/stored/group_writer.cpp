#include "engine/stored/group_writer.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "engine/runtime/memory_budget.h"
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

std::int64_t cost_of_rewriting(const Directory& directory, std::int64_t changes) {
  constexpr std::int64_t kCostOfValue = 40;
  const std::int64_t groups = std::max<std::int64_t>(std::ssize(directory.groups), 1);
  return directory.rows() / groups * std::min(changes, groups) * std::ssize(directory.columns) * kCostOfValue;
}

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
GroupWriter::GroupWriter(Directory& directory, GroupSize size, ChunkWrites& writes, ExecutionContext& context)
    : directory_(directory),
      group_rows_(std::min({size.rows, kMostChunkRows, kMostGroupValues / directory.columns.size(),
                            longest_blob(context.connection().db()) / 80 + 1})),
      most_bytes_(std::min({size.bytes, kMostGroupBytes, longest_blob(context.connection().db()) / 4})),
      writes_(writes),
      interrupts_(context.interrupts()),
      gathered_(directory.columns.size()),
      encoded_(directory.columns.size()),
      columns_(directory.columns.size()),
      workers_(context.connection().config().threads) {}

// Appended rows make a group of their own, unless the last ones are not much larger. So a refresh costs little more
// than its rows on average, and the small groups are few, since each is over twice the size of all that follow it.
std::size_t GroupWriter::first_small_group(const std::vector<RowGroup>& groups, std::size_t appended) const {
  constexpr std::size_t kMostBytesMerged = 4 << 20;
  std::size_t first = groups.size();
  for (std::size_t rows = appended, bytes = 0; first > 0 && rows < group_rows_; --first) {
    const RowGroup& group = groups[first - 1];
    bytes += group.bytes();
    if (group.rows > 2 * rows || group.rows >= group_rows_ || bytes > kMostBytesMerged) break;
    rows += group.rows;
  }
  return first;
}

void GroupWriter::carry_over(const ChunkTable& chunks, Overlay& overlay, std::size_t appended) {
  const std::vector<RowGroup> old = std::exchange(directory_.groups, {});
  const std::size_t first_small =
      old.empty() ? 0 : first_small_group(old, appended + overlay.count_above(old.back().last_key));
  std::vector<std::size_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t i = 0; i < old.size(); ++i) {
    const RowGroup& group = old[i];
    const bool joins_rest = gathered_.size() > 0 && gathered_.size() + group.rows <= group_rows_;
    if (i < first_small && !joins_rest && !overlay.touches(group.last_key)) {
      flush();
      directory_.groups.push_back(group);
      continue;
    }
    const std::vector<RowStretch> stretches = chunks.stretches_of(group, overlay);
    const OpenChunks opened = chunks.open(group, all);
    writes_.erase(group);
    copy_rows(stretches, overlay, opened);
  }
  copy_rows(std::array{overlay.rest()}, overlay, {});
}

void GroupWriter::copy_rows(std::span<const RowStretch> stretches, const Overlay& overlay, const OpenChunks& chunks) {
  Batch batch(columns_.size());
  DecodingSpace space;
  for (const std::vector<RowStretch>& parts : batches_of(stretches, Batch::kRows)) {
    overlay.read(parts, chunks, batch, space);
    interrupts_.poll(batch.size());
    add(batch);
  }
}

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
    group.chunks.push_back({writes_.insert(column.chunk), column.chunk.size(), checksum(column.chunk),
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
