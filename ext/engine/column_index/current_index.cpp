#include "engine/column_index/current_index.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/stored/index_files.h"
#include "engine/stored/stored_cache.h"
#include "engine/tracking/tracked_table.h"
#include "values/text.h"

namespace almanac {

CurrentIndex::CurrentIndex(Connection& connection, Identity index, const Origin& table)
    : connection_(connection),
      identity_(std::move(index)),
      table_(connection.db(), table),
      snapshot_(hold_snapshot(connection.db(), identity_.schema)),
      chunks_(connection.db(), identity_, kIndexChunksSuffix) {
  const StoredFormat format = index_format(connection.db(), identity_);
  format.require_table(StoredFormat::kSuffix);
  if (format.version() != kIndexFormat) throw Error("it was stored by another version of almanac");
  if (const std::string problem = stored_bytes(format, "problem"); !problem.empty()) throw Error(problem);
  PendingChanges pending = Subscription(connection, identity_).changes();
  if (!pending.unknown.empty()) {
    const std::string obstacle = TrackedTable(connection.db(), table).obstacle();
    throw Error(obstacle.empty() ? pending.unknown : obstacle);
  }
  if (pending.followed.size() != 1 || !same_table(pending.followed[0].table, table))
    throw Error("it follows the changes of another table");
  changes_ = std::move(pending.followed[0]);
  directory_ = chunks_.directory();
  const std::vector<std::string> key = table_.key();
  if (!std::ranges::equal(key, std::span(directory_.columns).first(directory_.key_width))) throw MalformedBytes();
}

std::optional<std::size_t> CurrentIndex::find(const std::string& column) const {
  const std::vector<std::string>& all = directory_.columns;
  const auto found = std::ranges::find_if(all, [&](const std::string& each) { return same_name(each, column); });
  return found == all.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - all.begin()));
}

// A changed row costs some 16 times what a row of the table's pages does, and an appended one twice.
void CurrentIndex::require_worth_reading() const {
  constexpr std::int64_t kOfNoConcern = 100'000;
  if (16 * changes_.notes + 2 * changes_.appended > kOfNoConcern + directory_.rows())
    throw Error("so many rows have changed that the table is quicker to read");
}

// Once the highest rows are deleted, SQLite gives their rowids away with no note.
std::optional<std::int64_t> CurrentIndex::highest_unchanged_rowid() {
  const auto is_unchanged = [&](Value rowid) {
    if (!rowid.is_integer()) throw MalformedBytes();
    return !std::ranges::binary_search(changes_.rows, rowid.integer());
  };
  constexpr std::size_t kRowidColumn = 0;
  DecodingSpace space;
  std::vector<Value> rowids;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the views of GCC's library
  for (auto group = directory_.groups.rbegin(); group != directory_.groups.rend(); ++group) {
    if (is_unchanged(group->last_key[0])) return group->last_key[0].integer();
    rowids.resize(group->rows);
    const OpenChunks opened = chunks_.open(*group, {&kRowidColumn, 1});
    opened[0]->read_values(0, rowids, space);
    const auto found = std::find_if(rowids.rbegin(), rowids.rend(), is_unchanged);
    if (found != rowids.rend()) return found->integer();
  }
  return std::nullopt;
}

Overlay CurrentIndex::overlay(std::span<const std::string> columns) {
  if (table_.has_rowid()) floor_ = highest_unchanged_rowid();
  if (changes_.notes == 0) return {std::vector<KeyDirection>(directory_.key_width), columns.size()};
  Overlay overlay(table_.key_order(), columns.size());
  std::vector<std::string> fetched = table_.key();
  fetched.insert(fetched.end(), columns.begin(), columns.end());
  std::vector<Value> row(fetched.size());
  const auto row_of = [&](const sqlite::Statement& rows, std::size_t width) {
    for (std::size_t i = 0; i < width; ++i) row[i] = rows.column(static_cast<int>(i));
    return Row(row).first(width);
  };
  const auto add = [&](sqlite::Statement& rows) {
    while (rows.step()) overlay.add(row_of(rows, row.size()));
  };
  const sqlite::Database db = connection_.db();
  if (table_.has_rowid()) {
    for (const std::int64_t rowid : changes_.rows) overlay.remove(std::array{Value::of_integer(rowid)});
    const std::string is_old = floor_ ? "+" + fetched[0] + " <= " + std::to_string(*floor_) : "0";
    sqlite::Statement rows = db.prepare(table_.select(fetched, changes_.is_noted + " AND " + is_old));
    add(rows);
  } else {
    // Given IN and a key whose columns differ in affinity, SQLite may seek by the first alone.
    sqlite::Statement keys = db.prepare(changes_.noted_keys);
    if (static_cast<std::size_t>(keys.columns()) != directory_.key_width) throw MalformedBytes();
    while (keys.step()) overlay.remove(row_of(keys, directory_.key_width));
    sqlite::Statement rows = db.prepare(table_.select(fetched, table_.has_key()));
    overlay.each_removed([&](Row key) { add(rows.with(key)); });
  }
  overlay.finish();
  return overlay;
}

std::optional<RowidRange> CurrentIndex::appended() const {
  return table_.has_rowid() && !changes_.empty() ? std::optional(RowidRange{floor_}) : std::nullopt;
}

}  // namespace almanac
