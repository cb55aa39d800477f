#include "engine/stored/chunk_table.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/storage/format.h"
#include "values/checksum.h"

namespace almanac {
namespace {

std::int64_t id_of_directory(std::size_t number) { return -static_cast<std::int64_t>(number); }

}  // namespace

void ChunkTable::reset(sqlite::Database db, const Identity& owner, std::string_view suffix) {
  db.execute("CREATE TABLE IF NOT EXISTS " + owner.companion_sql(suffix) + "(id INTEGER PRIMARY KEY, bytes BLOB)");
  require_ordinary_table(db, owner.schema, owner.companion(suffix));
  db.execute("DELETE FROM " + owner.companion_sql(suffix));
}

ChunkTable::ChunkTable(sqlite::Database db, const Identity& owner, std::string_view suffix)
    : db_(db), table_(owner.companion_sql(suffix)), blobs_(db, owner.schema, owner.companion(suffix), "bytes") {
  require_ordinary_table(db, owner.schema, owner.companion(suffix));
}

// A statement that has given a row keeps its transaction open.
void ChunkTable::hold_snapshot() {
  snapshot_ = db_.prepare("SELECT count(*) FROM " + table_ + " WHERE id = 0");
  snapshot_.step();
}

// Through SQL, so that the authorizer has its say.
Directory ChunkTable::directory(std::size_t number) {
  sqlite::Statement row = db_.prepare("SELECT bytes FROM " + table_ + " WHERE id = ?1");
  if (!row.with({Value::of_integer(id_of_directory(number))}).step() || !row.column(0).has_bytes())
    throw MalformedBytes();
  return Directory::deserialize(row.column(0).bytes());
}

std::string ChunkTable::read(const ChunkEntry& entry) {
  std::optional<std::string> bytes = blobs_.read(entry.id);
  if (!bytes || checksum(*bytes) != entry.checksum) throw MalformedBytes();
  return std::move(*bytes);
}

OpenChunks ChunkTable::open(const RowGroup& group, std::span<const std::size_t> columns, const OpenChunks& previous) {
  OpenChunks chunks;
  for (const std::size_t column : columns) {
    const auto first = static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
    const Chunk* neighbour = previous.empty() ? nullptr : previous[chunks.size()].get();
    chunks.push_back(first < chunks.size()
                         ? chunks[first]
                         : std::make_shared<const Chunk>(read(group.chunks[column]), group.rows, neighbour));
  }
  return chunks;
}

void ChunkTable::verify(const Directory& directory) {
  for (const RowGroup& group : directory.groups) {
    for (const ChunkEntry& entry : group.chunks) const Chunk opened(read(entry), group.rows);
  }
}

void ChunkTable::write(const Directory& directory, std::size_t number) {
  blobs_.close();
  db_.execute("REPLACE INTO " + table_ + "(id, bytes) VALUES (?1, ?2)",
              {Value::of_integer(id_of_directory(number)), Value::of_blob(directory.serialize())});
}

std::int64_t ChunkTable::insert(std::string_view chunk) {
  blobs_.close();
  const OwnedValue highest = db_.scalar("SELECT max(id) FROM " + table_);
  const std::int64_t taken = highest.get().is_integer() ? std::max<std::int64_t>(highest.get().integer(), 0) : 0;
  if (taken >= std::int64_t{1} << 40) throw MalformedBytes();
  if (!insert_) insert_ = db_.prepare("INSERT INTO " + table_ + "(id, bytes) VALUES (?1, ?2)");
  insert_.with({Value::of_integer(taken + 1), Value::of_blob(chunk)}).run();
  return taken + 1;
}

void ChunkTable::erase(const RowGroup& group) {
  blobs_.close();
  sqlite::Statement erase = db_.prepare("DELETE FROM " + table_ + " WHERE id = ?1");
  for (const ChunkEntry& entry : group.chunks) erase.with({Value::of_integer(entry.id)}).run();
}

}  // namespace almanac
