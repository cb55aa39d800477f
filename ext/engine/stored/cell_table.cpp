#include "engine/stored/cell_table.h"

#include "values/checksum.h"
#include "values/serialization.h"

namespace almanac {
namespace {

std::uint64_t checksum_of(std::int64_t id, std::string_view key, std::string_view content) {
  return checksum(content) * 3 + checksum(key) * (2 * static_cast<std::uint64_t>(id) + 1);
}

Value hash_of(std::string_view key) { return Value::of_integer(static_cast<std::int32_t>(checksum(key))); }

std::string_view blob_at(const sqlite::Statement& row, int column) {
  const Value value = row.column(column);
  if (value.type() != Type::kBlob) throw MalformedBytes();
  return value.bytes();
}

PartialCell decode(std::int64_t id, std::string_view key, std::string_view content, Arena& arena) {
  Deserializer in(arena.keep(content));
  PartialCell cell{.id = id, .key = arena.keep(key), .first_row = in.integer(), .states = in.bytes()};
  if (id < 1 || id > INT64_MAX / 2) throw MalformedBytes();
  return cell;
}

}  // namespace

void StoredChecksum::require(std::uint64_t sum) const {
  if (sum != sum_) throw MalformedBytes();
}

void reset_stored_table(sqlite::Database db, const Identity& owner, std::string_view suffix, std::string_view columns) {
  const std::string table = owner.companion_sql(suffix);
  db.execute("CREATE TABLE IF NOT EXISTS " + table + std::string(columns));
  require_ordinary_table(db, owner.schema, owner.companion(suffix));
  db.execute("DELETE FROM " + table);
}

void CellTable::reset(sqlite::Database db, const Identity& owner) {
  reset_stored_table(db, owner, kSuffix,
                     "(id INTEGER PRIMARY KEY, hash INTEGER, key BLOB, content BLOB, UNIQUE (hash, id))");
}

CellTable::CellTable(sqlite::Database db, const Identity& owner, const StoredFormat& format)
    : db_(db), table_(owner.companion_sql(kSuffix)), checksum_(format, "cells") {
  format.require_table(kSuffix);
}

void CellTable::for_each(Arena& arena, const std::function<void(const PartialCell&)>& visit) const {
  std::uint64_t sum = 0;
  for (sqlite::Statement row = db_.prepare("SELECT id, key, content FROM " + table_); row.step();) {
    const std::int64_t id = row.integer(0);
    const std::string_view key = blob_at(row, 1);
    const std::string_view content = blob_at(row, 2);
    sum += checksum_of(id, key, content);
    visit(decode(id, key, content, arena));
  }
  checksum_.require(sum);
}

std::optional<PartialCell> CellTable::fetch(sqlite::Statement& statement, std::string_view condition,
                                            std::initializer_list<Value> values, Arena& arena) {
  if (!statement)
    statement = db_.prepare("SELECT id, key, content FROM " + table_ + " WHERE " + std::string(condition));
  const Resetting row(statement.with(values));
  if (!row->step()) return std::nullopt;
  return decode(statement.integer(0), blob_at(statement, 1), blob_at(statement, 2), arena);
}

std::optional<PartialCell> CellTable::find(std::string_view key, Arena& arena) {
  return fetch(by_key_, "hash = ?1 AND key = ?2", {hash_of(key), Value::of_blob(key)}, arena);
}

PartialCell CellTable::at(std::int64_t id, Arena& arena) {
  const std::optional<PartialCell> found = fetch(by_id_, "id = ?1", {Value::of_integer(id)}, arena);
  if (!found) throw MalformedBytes();
  return *found;
}

std::int64_t CellTable::highest_id() const {
  const OwnedValue highest = db_.scalar("SELECT max(id) FROM " + table_);
  const std::int64_t id = highest.get().is_integer() ? highest.get().integer() : 0;
  if (id < 0 || id > INT64_MAX / 2) throw MalformedBytes();
  return id;
}

std::string_view CellTable::content_of(const PartialCell& cell) {
  content_.clear();
  Serializer(content_).integer(cell.first_row).bytes(cell.states);
  return content_;
}

void CellTable::insert(const PartialCell& cell) {
  if (!insert_) insert_ = db_.prepare("REPLACE INTO " + table_ + "(id, hash, key, content) VALUES (?1, ?2, ?3, ?4)");
  const std::string_view content = content_of(cell);
  insert_.with({Value::of_integer(cell.id), hash_of(cell.key), Value::of_blob(cell.key), Value::of_blob(content)})
      .run();
  checksum_.add(checksum_of(cell.id, cell.key, content));
}

void CellTable::erase(const PartialCell& cell) {
  if (!erase_) erase_ = db_.prepare("DELETE FROM " + table_ + " WHERE id = ?1");
  erase_.with({Value::of_integer(cell.id)}).run();
  checksum_.remove(checksum_of(cell.id, cell.key, content_of(cell)));
}

}  // namespace almanac
