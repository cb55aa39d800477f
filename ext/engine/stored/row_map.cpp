#include "engine/stored/row_map.h"

#include <algorithm>
#include <cassert>

#include "values/checksum.h"
#include "values/serialization.h"

namespace almanac {
namespace {

// A row of SELECT first, entries.
struct EncodedBlock {
  explicit EncodedBlock(const sqlite::Statement& row) : first(row.integer(0)) {
    if (row.column(1).type() != Type::kBlob) throw MalformedBytes();
    bytes = row.column(1).bytes();
  }

  std::uint64_t sum() const { return checksum(bytes, static_cast<std::uint64_t>(first)); }
  std::int64_t size() const { return Deserializer(bytes).integer(0, std::ssize(bytes)); }

  // Steps wrap around, since rowids span all 64 bits.
  std::vector<RowInCell> entries() const {
    Deserializer in(bytes);
    std::vector<RowInCell> all(static_cast<std::size_t>(in.integer(0, std::ssize(bytes))));
    auto row = static_cast<std::uint64_t>(first);
    for (RowInCell& entry : all) {
      row += static_cast<std::uint64_t>(in.integer());
      entry = {static_cast<std::int64_t>(row), in.integer()};
    }
    if (!std::ranges::is_sorted(all, {}, &RowInCell::row)) throw MalformedBytes();
    return all;
  }

  std::int64_t first;
  std::string_view bytes;
};

}  // namespace

void RowMap::reset(sqlite::Database db, const Identity& owner) {
  reset_stored_table(db, owner, kSuffix, "(input INTEGER, first INTEGER, entries BLOB, PRIMARY KEY (input, first))");
}

RowMap::RowMap(sqlite::Database db, const Identity& owner, const StoredFormat& format, std::size_t input)
    : db_(db),
      table_(owner.companion_sql(kSuffix)),
      input_(Value::of_integer(static_cast<std::int64_t>(input))),
      checksum_(format, "rows " + std::to_string(input)) {
  format.require_table(kSuffix);
}

std::int64_t RowMap::for_each(const std::function<bool(std::int64_t, std::int64_t)>& wants,
                              const std::function<void(std::span<const RowInCell>)>& visit) const {
  std::uint64_t sum = 0;
  std::int64_t entries = 0;
  std::int64_t last_row = INT64_MAX;
  sqlite::Statement row = db_.prepare("SELECT first, entries FROM " + table_ + " WHERE input = ?1 ORDER BY first DESC");
  for (row.with({input_}); row.step();) {
    const EncodedBlock block(row);
    sum += block.sum();
    entries += block.size();
    if (wants(block.first, last_row)) visit(block.entries());
    last_row = std::max(block.first, INT64_MIN + 1) - 1;
  }
  checksum_.require(sum);
  return entries;
}

// Removes the block in which `row` belongs, if there is one. The rows after `last_row` belong in later blocks.
std::vector<RowInCell> RowMap::take_block(std::int64_t row, std::int64_t& last_row) {
  const std::string blocks = " FROM " + table_ + " WHERE input = ?1 AND first ";
  const OwnedValue next = db_.scalar("SELECT min(first)" + blocks + "> ?2", {input_, Value::of_integer(row)});
  last_row = next.get().is_integer() ? next.get().integer() - 1 : INT64_MAX;
  sqlite::Statement found = db_.prepare("SELECT first, entries" + blocks + "<= ?2 ORDER BY first DESC");
  if (!found.with({input_, Value::of_integer(row)}).step()) return {};
  const EncodedBlock block(found);
  checksum_.remove(block.sum());
  std::vector<RowInCell> entries = block.entries();
  found.reset();
  db_.execute("DELETE" + blocks + "= ?2", {input_, Value::of_integer(block.first)});
  return entries;
}

void RowMap::write(std::span<const RowInCell> entries) {
  sqlite::Statement insert = db_.prepare("REPLACE INTO " + table_ + "(input, first, entries) VALUES (?1, ?2, ?3)");
  for (std::size_t at = 0; at < entries.size();) {
    const std::int64_t first = entries[at].row;
    std::size_t end = std::min(at + kBlockSize, entries.size());
    while (end < entries.size() && entries[end].row == entries[end - 1].row) ++end;
    std::string bytes;
    Serializer(bytes).integer(static_cast<std::int64_t>(end - at));
    for (std::int64_t row = first; at < end; ++at) {
      const std::uint64_t step = static_cast<std::uint64_t>(entries[at].row) - static_cast<std::uint64_t>(row);
      Serializer(bytes).integer(static_cast<std::int64_t>(step)).integer(entries[at].cell);
      row = entries[at].row;
    }
    insert.with({input_, Value::of_integer(first), Value::of_blob(bytes)}).run();
    checksum_.add(checksum(bytes, static_cast<std::uint64_t>(first)));
  }
}

void RowMap::change(std::span<const std::int64_t> removed, std::span<const RowInCell> added) {
  assert(std::ranges::is_sorted(removed) && std::ranges::is_sorted(added, {}, &RowInCell::row));
  while (!removed.empty() || !added.empty()) {
    std::int64_t last_row = 0;
    std::vector<RowInCell> entries = take_block(
        std::min(removed.empty() ? INT64_MAX : removed[0], added.empty() ? INT64_MAX : added[0].row), last_row);
    std::erase_if(entries, [&](const RowInCell& entry) { return std::ranges::binary_search(removed, entry.row); });
    const auto added_end = std::ranges::upper_bound(added, last_row, {}, &RowInCell::row);
    const auto middle = entries.insert(entries.end(), added.begin(), added_end);
    std::ranges::inplace_merge(entries, middle, {}, &RowInCell::row);
    write(entries);
    removed = {std::ranges::upper_bound(removed, last_row), removed.end()};
    added = {added_end, added.end()};
  }
  checksum_.save();
}

void RowMap::clear() {
  db_.execute("DELETE FROM " + table_ + " WHERE input = ?1", {input_});
  checksum_.clear();
  checksum_.save();
}

}  // namespace almanac
