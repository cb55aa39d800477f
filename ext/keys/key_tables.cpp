#include "keys/key_tables.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kKeyStoreFormat = 2;
constexpr std::int64_t kFirstWithMerges = 2;

constexpr std::string_view kInsertKeys =
    "INSERT OR IGNORE INTO $keys(id, key, alias, made, business_key, hash) VALUES ";

using StoredKeyRow = std::array<Value, 6>;

StoredKeyRow values_of(const KeyRow& row) {
  return {Value::of_integer(row.id),           row.key,          Value::of_integer(row.alias),
          Value::of_integer(row.made ? 1 : 0), row.business_key, row.hash};
}

KeyRow key_row(const sqlite::Statement& row) {
  return {row.integer(0), row.column(1), row.integer(2), row.integer(3) != 0, row.column(4), row.column(5)};
}

void visit_key_rows(sqlite::Statement& statement, const KeyTables::Visit& visit) {
  const Resetting rows(statement);
  while (rows->step()) visit(key_row(statement));
}

OwnedValue only_value(sqlite::Statement& statement) {
  const Resetting row(statement);
  return row->step() ? OwnedValue(row->column(0)) : OwnedValue();
}

std::int64_t only_integer(sqlite::Statement& statement) {
  const Resetting row(statement);
  return row->step() ? row->integer(0) : 0;
}

}  // namespace

KeyTables::KeyTables(sqlite::Database db, Identity store)
    : db_(db),
      store_(std::move(store)),
      format_(db, store_, kKeyStoreFormat),
      queued_(db, expanded(kInsertKeys), std::tuple_size_v<StoredKeyRow>),
      listed_(db, expanded("INSERT OR IGNORE INTO $index(hash, id) VALUES "), 2) {}

std::string KeyTables::expanded(std::string_view sql) const {
  std::string text;
  for (std::size_t mark = 0; (mark = sql.find('$')) != std::string_view::npos;) {
    const std::string_view rest = sql.substr(mark + 1);
    const std::string_view suffix = rest.starts_with(kKeys) ? kKeys : (rest.starts_with(kIndex) ? kIndex : kMerges);
    text.append(sql.substr(0, mark)).append(store_.companion_sql(suffix));
    sql.remove_prefix(mark + 1 + suffix.size());
  }
  return text.append(sql);
}

sqlite::Statement& KeyTables::statement(const char* sql) {
  sqlite::Statement& kept = statements_[sql];
  if (!kept) kept = db_.prepare(expanded(sql));
  return kept;
}

void KeyTables::create(bool text_keys) {
  format_.create();
  format_.set("indexed", Value::of_integer(0));
  db_.execute(expanded("CREATE TABLE $keys(id INTEGER PRIMARY KEY, key ") + (text_keys ? "TEXT" : "INTEGER") +
              " NOT NULL, alias INTEGER NOT NULL, made INTEGER NOT NULL, business_key TEXT NOT NULL, hash NOT NULL,"
              " UNIQUE (key, alias))");
  db_.execute(expanded("CREATE TABLE $index(hash, id INTEGER, PRIMARY KEY (hash, id)) WITHOUT ROWID"));
  create_merges();
}

void KeyTables::create_merges() {
  db_.execute(
      expanded("CREATE TABLE $merged:keys(key PRIMARY KEY, merged_into NOT NULL, UNIQUE (merged_into, key))"
               " WITHOUT ROWID"));
}

void KeyTables::check() {
  if (found_) {
    format_.check_version();
  } else {
    format_.check();
    format_.require_table(kKeys);
    format_.require_table(kIndex);
    utf8_ = compare(db_.scalar("SELECT length(CAST('a' AS BLOB))").get(), Value::of_integer(1)) == 0;
    found_ = true;
  }
  const bool has_merges = format_.version() >= kFirstWithMerges;
  if (has_merges && !has_merges_) format_.require_table(kMerges);
  has_merges_ = has_merges;
}

void KeyTables::migrate() {
  if (has_merges_) return;
  create_merges();
  format_.set("format", Value::of_integer(kKeyStoreFormat));
  has_merges_ = true;
}

std::int64_t KeyTables::data_version() {
  if (!data_version_) data_version_ = db_.prepare("PRAGMA " + quote(store_.schema) + ".data_version");
  return only_integer(data_version_);
}

std::int64_t KeyTables::last_id() { return only_integer(statement("SELECT max(id) FROM $keys")); }

// The mark moves last. Entries that an attempt left beyond it do no harm, and the next attempt passes over them.
void KeyTables::extend_index() {
  constexpr std::int64_t kRowsPerSort = 1 << 19;  // about 25 MB
  const std::int64_t last = last_id();
  std::int64_t after = indexed();
  if (after < 0) throw Damaged(name_of(after) + " is missing");
  while (after < last) {
    const std::int64_t end = after + std::min(last - after, kRowsPerSort);
    index_range(after, end);
    after = end;
  }
  format_.set("indexed", Value::of_integer(last));
}

// Only a statement that changes so many rows can set the count, so one writes the mark that often.
void KeyTables::keeping_changes(const std::function<void()>& work) {
  const std::int64_t changes = sqlite3_changes64(db_.handle());
  work();
  if (is_in_write() || sqlite3_changes64(db_.handle()) == changes) return;
  db_.execute(
      "REPLACE INTO " + store_.companion_sql(StoredFormat::kSuffix) +
          expanded(" SELECT 'indexed', ?1 FROM $keys AS a, $keys AS b, $keys AS c, $keys AS d, $keys AS e LIMIT ?2"),
      {Value::of_integer(indexed()), Value::of_integer(changes)});
}

// The order serves speed alone.
void KeyTables::index_range(std::int64_t after, std::int64_t last) {
  struct IndexEntry {
    std::uint64_t first_bytes;
    Value hash;
    std::int64_t id;
  };
  std::vector<IndexEntry> entries;
  entries.reserve(last - after);
  Arena hashes;
  std::int64_t found = 0;
  sqlite::Statement& query = statement("SELECT hash, id FROM $keys WHERE id > ?1 AND id <= ?2");
  for (const Resetting rows(query.with({Value::of_integer(after), Value::of_integer(last)})); rows->step();) {
    const Value hash = hashes.keep(rows->column(0));
    ++found;
    if (KeyRow::is_erased(hash)) continue;
    const std::string_view bytes = hash.has_bytes() ? hash.bytes() : std::string_view();
    std::uint64_t first = 0;
    for (std::size_t i = 0; i < sizeof first; ++i)
      first = first << 8 | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0U);
    entries.push_back({first, hash, rows->integer(1)});
  }
  if (found != last - after) throw Damaged("a row after " + name_of(after) + " is missing");
  std::ranges::sort(entries, [](const IndexEntry& a, const IndexEntry& b) {
    return a.first_bytes != b.first_bytes ? a.first_bytes < b.first_bytes : compare(a.hash, b.hash) < 0;
  });
  listed_.clear();
  for (const IndexEntry& entry : entries) listed_.add(std::array{entry.hash, Value::of_integer(entry.id)});
  listed_.finish();
}

bool KeyTables::index_covers(std::int64_t rows) {
  const std::string sql = expanded(
      "SELECT (SELECT count(*) FROM $index CROSS JOIN $keys USING (id, hash) WHERE id <= ?1) + count(*) FROM $keys"
      " WHERE id <= ?1 AND business_key = ''");
  const Value count = Value::of_integer(rows);
  return compare(db_.scalar(sql, {count}).get(), count) == 0;
}

void KeyTables::visit_range(std::int64_t after, std::int64_t last, const Visit& visit) {
  if (after >= last) return;
  sqlite::Statement& query =
      statement("SELECT id, key, alias, made, business_key, hash FROM $keys WHERE id > ?1 AND id <= ?2 ORDER BY id");
  const Resetting rows(query.with({Value::of_integer(after), Value::of_integer(last)}));
  while (after < last) {
    ++after;
    if (!rows->step() || rows->integer(0) != after) throw Damaged(name_of(after) + " is missing");
    visit(key_row(query));
  }
}

void KeyTables::visit_hash(Value hash, const Visit& visit) {
  sqlite::Statement& query = statement(
      "SELECT i.id, k.key, k.alias, k.made, k.business_key, k.hash"
      " FROM $index AS i LEFT JOIN $keys AS k ON k.id = i.id WHERE i.hash = ?1");
  visit_key_rows(query.with({hash}), visit);
}

void KeyTables::visit_by_hash(const Visit& visit) {
  sqlite::Statement all = db_.prepare(
      expanded("SELECT id, key, alias, made, business_key, hash FROM $keys WHERE business_key <> '' ORDER BY hash"));
  visit_key_rows(all, visit);
}

void KeyTables::visit_last_kept(std::int64_t last, const Visit& visit) {
  sqlite::Statement& query = statement(
      "SELECT id, key, alias, made, business_key, hash FROM $keys WHERE id <= ?1 AND business_key <> ''"
      " ORDER BY id DESC LIMIT 1");
  visit_key_rows(query.with({Value::of_integer(last)}), visit);
}

void KeyTables::visit_key(Value key, const Visit& visit) {
  sqlite::Statement& query = statement("SELECT id, key, alias, made, business_key, hash FROM $keys WHERE key = ?1");
  visit_key_rows(query.with({key}), visit);
}

bool KeyTables::insert(const KeyRow& row) {
  if (!utf8_) require_lossless(row.business_key);
  if (!insert_) insert_ = db_.prepare(expanded(kInsertKeys) + "(?, ?, ?, ?, ?, ?)");
  const sqlite3_int64 callers_rowid = sqlite3_last_insert_rowid(db_.handle());
  insert_.with(values_of(row)).run();
  sqlite3_set_last_insert_rowid(db_.handle(), callers_rowid);
  return sqlite3_changes(db_.handle()) == 1;
}

void KeyTables::queue(const KeyRow& row) {
  if (!utf8_) require_lossless(row.business_key);
  queued_.add(values_of(row));
}

void KeyTables::flush() {
  if (queued_.finish() > 0) throw Damaged("its tables take no more keys");
}

void KeyTables::erase(Value key) {
  statement("DELETE FROM $index WHERE (hash, id) IN (SELECT hash, id FROM $keys WHERE key = ?1)").with({key}).run();
  statement("UPDATE $keys SET business_key = '', hash = '' WHERE key = ?1").with({key}).run();
}

OwnedValue KeyTables::merged_into(Value key) {
  if (!has_merges_) return {};
  return only_value(statement("SELECT merged_into FROM $merged:keys WHERE key = ?1").with({key}));
}

bool KeyTables::is_survivor(Value key) {
  return has_merges_ && only_integer(statement("SELECT 1 FROM $merged:keys WHERE merged_into = ?1").with({key})) != 0;
}

void KeyTables::merge(Value key, Value into) {
  if (into.is_null()) return statement("DELETE FROM $merged:keys WHERE key = ?1").with({key}).run();
  statement("REPLACE INTO $merged:keys(key, merged_into) VALUES (?1, ?2)").with({key, into}).run();
}

void KeyTables::visit_merges(const std::function<void(Value, Value)>& visit) {
  if (!has_merges_) return;
  sqlite::Statement all = db_.prepare(expanded("SELECT key, merged_into FROM $merged:keys"));
  while (all.step()) visit(all.column(0), all.column(1));
}

void KeyTables::visit_keys(const std::function<void(Value, Value)>& visit) {
  sqlite::Statement all = db_.prepare(expanded("SELECT key FROM $keys"));
  while (all.step()) visit(all.column(0), {});
  visit_merges(visit);
}

std::string KeyTables::merged_into_any(const std::string& list) const {
  return has_merges_ ? expanded("key IN (SELECT key FROM $merged:keys WHERE merged_into IN (") + list + "))" : "";
}

// On its way into a UTF-16 database, text that is not valid Unicode is altered, and would never be found again.
void KeyTables::require_lossless(Value text) {
  if (compare(only_value(statement("SELECT ?1").with({text})).get(), text) == 0) return;
  std::string shown(text.bytes());  // in ASCII, or the caller could not read the message either
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte > 0x7f; }, '?');
  throw Error("the business key " + describe(Value::of_text(shown)) +
              " is not valid Unicode; cast the field to a blob");
}

std::optional<KeyTables::Holders> KeyTables::holders(Value key) {
  sqlite::Statement& query = statement(
      "SELECT id, (SELECT max(alias) FROM $keys WHERE key = ?1), business_key = '' FROM $keys"
      " WHERE key = ?1 ORDER BY alias LIMIT 1");
  const Resetting row(query.with({key}));
  if (!row->step()) return std::nullopt;
  return Holders{row->integer(0), row->integer(1), row->integer(2) != 0};
}

std::optional<std::int64_t> KeyTables::next_taken(std::int64_t key, bool upwards) {
  const Resetting row(upwards ? statement("SELECT key FROM $keys WHERE key >= ?1 ORDER BY key")
                              : statement("SELECT key FROM $keys WHERE key <= ?1 ORDER BY key DESC"));
  return row->with({Value::of_integer(key)}).step() ? std::optional(row->integer(0)) : std::nullopt;
}

OwnedValue KeyTables::last_made() {
  return only_value(statement("SELECT key FROM $keys WHERE made ORDER BY id DESC LIMIT 1"));
}

void KeyTables::create_again(bool text_keys) {
  for (const char* suffix : {StoredFormat::kSuffix, kKeys, kIndex, kMerges})
    db_.execute("DROP TABLE IF EXISTS " + store_.companion_sql(suffix));
  create(text_keys);
}

void KeyTables::disown_keys() { db_.execute(expanded("UPDATE $keys SET made = 0 WHERE made")); }

void KeyTables::rehash(std::int64_t id, Value hash) {
  statement("UPDATE $keys SET hash = ?2 WHERE id = ?1").with({Value::of_integer(id), hash}).run();
}

void KeyTables::rebuild_index() {
  db_.execute(expanded("DELETE FROM $index"));
  format_.set("indexed", Value::of_integer(0));
  extend_index();
}

std::string KeyTables::name_of(std::int64_t id) const {
  return "row " + std::to_string(id) + " of " + store_.companion(kKeys);
}

}  // namespace almanac
