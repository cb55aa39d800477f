#include "engine/stored/chunk_table.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "engine/core/format.h"
#include "engine/stored/work_limit.h"
#include "sqlite/blob_reader.h"
#include "values/checksum.h"

namespace almanac {
namespace {

std::int64_t id_of_record(std::size_t number) { return -static_cast<std::int64_t>(number); }

}  // namespace

void ChunkTable::reset(sqlite::Database db, const Identity& owner, std::string_view suffix) {
  db.execute("CREATE TABLE IF NOT EXISTS " + owner.companion_sql(suffix) + "(id INTEGER PRIMARY KEY, content BLOB)");
  require_ordinary_table(db, owner.schema, owner.companion(suffix));
  db.execute("DELETE FROM " + owner.companion_sql(suffix));
}

ChunkTable::ChunkTable(sqlite::Database db, const Identity& owner, std::string_view suffix)
    : db_(db), schema_(owner.schema), name_(owner.companion(suffix)) {
  require_ordinary_table(db, schema_, name_);
}

// Through SQL, so that the authorizer has its say.
std::string ChunkTable::record(std::size_t number) const {
  sqlite::Statement row = db_.prepare("SELECT content FROM " + sqlite::qualified(schema_, name_) + " WHERE id = ?1");
  if (!row.with({Value::of_integer(id_of_record(number))}).step() || !row.column(0).has_bytes()) throw MalformedBytes();
  Deserializer in(row.column(0).bytes());
  const auto sum = static_cast<std::uint64_t>(in.integer());
  const std::string_view body = in.bytes();
  if (!in.at_end() || checksum(body) != sum) throw MalformedBytes();
  return std::string(body);
}

void ChunkTable::fetch(const RowGroup& group, std::span<const std::size_t> columns,
                       std::span<std::string> bytes) const {
  sqlite::BlobReader reader(db_, schema_, name_, "content");
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!reader.read(group.chunks[columns[i]].id, bytes[i])) throw MalformedBytes();
  }
}

OpenChunks ChunkTable::open(const RowGroup& group, std::span<const std::size_t> columns) const {
  std::vector<std::string> bytes(columns.size());
  fetch(group, columns, bytes);
  OpenChunks chunks;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    group.chunks[columns[i]].check(bytes[i]);
    chunks.push_back(std::make_shared<const Chunk>(std::move(bytes[i]), group.rows));
  }
  return chunks;
}

std::vector<RowStretch> ChunkTable::stretches_of(const RowGroup& group, Overlay& overlay) const {
  if (!overlay.touches(group.last_key)) return {RowStretch{false, 0, group.rows}};
  std::vector<std::size_t> key(group.last_key.size());
  std::iota(key.begin(), key.end(), 0);
  return overlay.lay_over(open(group, key), group.rows, group.last_key);
}

void ChunkTable::verify(const Directory& directory) const {
  std::vector<std::size_t> all(directory.columns.size());
  std::iota(all.begin(), all.end(), 0);
  for (const RowGroup& group : directory.groups) open(group, all);
}

std::int64_t ChunkTable::highest_id() const {
  const OwnedValue highest = db_.scalar("SELECT max(id) FROM " + sqlite::qualified(schema_, name_));
  if (!highest.get().is_integer() || highest.get().integer() >= std::int64_t{1} << 39) throw MalformedBytes();
  return std::max<std::int64_t>(highest.get().integer(), 0);
}

ChunkWrites::ChunkWrites(sqlite::Database db, std::string table, std::int64_t highest_id, std::size_t most_held)
    : db_(db), table_(std::move(table)), highest_id_(highest_id), most_held_(most_held) {}

void ChunkWrites::add(ChunkWrite write) {
  held_bytes_ += write.content.size();
  held_.push_back(std::move(write));
  if (most_held_ == kAtOnce) {
    write_held();
    held_.clear();
  } else if (held_bytes_ > most_held_) {
    throw TooMuchWork();
  }
}

std::int64_t ChunkWrites::insert(std::string_view chunk) {
  add({++highest_id_, std::string(chunk)});
  return highest_id_;
}

void ChunkWrites::erase(const RowGroup& group) {
  for (const ChunkEntry& entry : group.chunks) add({entry.id, ""});
}

void ChunkWrites::set_record(std::size_t number, std::string_view body) {
  std::string sealed;
  Serializer(sealed).integer(static_cast<std::int64_t>(checksum(body))).bytes(body);
  add({id_of_record(number), std::move(sealed)});
}

void ChunkWrites::write_held() {
  for (const ChunkWrite& write : held_) {
    if (!replace_) replace_ = db_.prepare("REPLACE INTO " + table_ + "(id, content) VALUES (?1, ?2)");
    if (!delete_) delete_ = db_.prepare("DELETE FROM " + table_ + " WHERE id = ?1");
    if (write.content.empty()) {
      delete_.with({Value::of_integer(write.id)}).run();
    } else {
      replace_.with({Value::of_integer(write.id), Value::of_blob(write.content)}).run();
    }
  }
}

}  // namespace almanac
