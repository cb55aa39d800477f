#include "engine/column_index/index_upkeep.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <utility>

#include "engine/column_index/index_files.h"
#include "engine/stored/stored_cache.h"
#include "engine/tracking/tracked_table.h"
#include "values/text.h"

namespace almanac {
namespace {

void copy_rows(std::span<const RowStretch> stretches, const Overlay& overlay, const OpenChunks& chunks,
               std::size_t width, GroupWriter& writer) {
  Batch batch(width);
  DecodingSpace space;
  for (const std::vector<RowStretch>& parts : batches_of(stretches, Batch::kRows)) {
    overlay.read(parts, chunks, batch, space);
    writer.add(batch);
  }
}

}  // namespace

IndexUpkeep::IndexUpkeep(const Operator& index, const Origin& table, const std::vector<std::string>& columns,
                         std::size_t group_rows)
    : connection_(index.connection()),
      identity_(index.identity()),
      table_(connection_.db(), table),
      columns_(table_.key()),
      group_rows_(group_rows),
      context_(index, false) {
  for (const std::string& name : columns) {
    if (std::ranges::count(columns_, quote(name)) == 0) columns_.push_back(quote(name));
  }
  // Others would read the NULLs that this connection is given.
  if (!columns_.empty()) table_.require_readable(columns_);
}

GroupWriter IndexUpkeep::writer_for(Directory& directory, ChunkTable& chunks) {
  return {directory, group_rows_, [&](std::string_view chunk) { return chunks.insert(chunk); }, connection_,
          context_.interrupts()};
}

void IndexUpkeep::append(const std::string& condition, GroupWriter& writer) {
  const ScanServices services{{connection_.db(), context_.statements(), context_.diagnostics(), statistics_},
                              connection_,
                              context_.interrupts()};
  table_.scan(columns_, condition, services, [&](const Batch& batch) { writer.add(batch); });
}

void IndexUpkeep::clear() const {
  const StoredFormat format = index_format(connection_.db(), identity_);
  format.reset();
  format.set("table", Value::of_text(table_.origin().name));
  ChunkTable::reset(connection_.db(), identity_, kIndexChunksSuffix);
}

void IndexUpkeep::write_all() {
  ChunkTable chunks(connection_.db(), identity_, kIndexChunksSuffix);
  Directory directory{.columns = columns_, .key_width = table_.key().size()};
  GroupWriter writer = writer_for(directory, chunks);
  append("", writer);
  writer.flush();
  chunks.write(directory);
}

void IndexUpkeep::build() {
  const TrackedTable tracked(connection_.db(), table_.origin());
  clear();
  const std::string problem = tracked.obstacle().empty() ? obstacle_in([&] { write_all(); }) : tracked.obstacle();
  const Subscription subscription(connection_, identity_);
  if (!problem.empty()) {
    clear();
    index_format(connection_.db(), identity_).set("problem", Value::of_text(problem));
    return subscription.stop();
  }
  FollowedTable followed{table_.origin()};
  for (const TrackedTable::KeyTerm& term : tracked.primary_key()) followed.columns.push_back(term.field->name);
  subscription.start({.tables = {Dependency{table_.origin()}}}, {&followed, 1});
}

// Appended rows make a group of their own, unless the last ones are not much larger. So a refresh costs little more
// than its rows on average, and the small groups are few, since each is over twice the size of all that follow it.
std::size_t IndexUpkeep::first_small_group(const std::vector<RowGroup>& groups, std::size_t appended) const {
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

void IndexUpkeep::fold() {
  CurrentIndex current(connection_, identity_, table_.origin());
  ChunkTable& chunks = current.chunks();
  Directory& directory = current.directory();
  if (directory.columns != columns_) throw Error("its columns have changed");
  if (current.changes().empty()) return chunks.verify(directory);  // with nothing else to do, there is time for it

  Overlay overlay = current.overlay(columns_);
  const std::vector<RowGroup> old = std::exchange(directory.groups, {});
  const std::size_t appended = static_cast<std::size_t>(current.changes().appended) +
                               (old.empty() ? 0 : overlay.count_above(old.back().last_key));
  const std::size_t first_small = first_small_group(old, appended);
  std::vector<std::size_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  GroupWriter writer = writer_for(directory, chunks);
  for (std::size_t i = 0; i < old.size(); ++i) {
    const RowGroup& group = old[i];
    const bool joins_rest = writer.waiting() > 0 && writer.waiting() + group.rows <= group_rows_;
    if (i < first_small && !joins_rest && !overlay.touches(group.last_key)) {
      writer.flush();
      directory.groups.push_back(group);
      continue;
    }
    const std::vector<RowStretch> stretches = current.stretches_of(group, overlay);
    const OpenChunks opened = chunks.open(group, all);
    chunks.erase(group);
    copy_rows(stretches, overlay, opened, all.size(), writer);
    context_.interrupts().poll(group.rows);
  }
  copy_rows(std::array{overlay.rest()}, overlay, {}, all.size(), writer);
  if (const std::optional<std::string> condition = current.appended()) append(*condition, writer);
  writer.flush();
  chunks.write(directory);
}

}  // namespace almanac
