#include "keys/key_tables.h"

#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kKeyStoreFormat = 1;

KeyRow key_row(const sqlite::Statement& row) {
  return {row.integer(0), row.column(1), row.integer(2), row.integer(3) != 0, row.column(4), row.column(5)};
}

void visit_key_rows(sqlite::Statement& statement, const KeyTables::Visit& visit) {
  const Resetting rows(statement);
  while (rows->step()) visit(key_row(statement));
}

std::int64_t only_integer(sqlite::Statement& statement) {
  const Resetting row(statement);
  return row->step() ? row->integer(0) : 0;
}

}  // namespace

KeyTables::KeyTables(sqlite::Database db, Identity store)
    : db_(db), store_(std::move(store)), format_(db, store_, kKeyStoreFormat) {}

std::string KeyTables::expanded(std::string_view sql) const {
  std::string text;
  for (std::size_t mark = 0; (mark = sql.find('$')) != std::string_view::npos;) {
    const std::string_view suffix = sql.substr(mark + 1).starts_with(kKeys) ? kKeys : kIndex;
    text.append(sql.substr(0, mark)).append(store_.companion_sql(suffix));
    sql.remove_prefix(mark + 1 + suffix.size());
  }
  return text.append(sql);
}

sqlite::Statement& KeyTables::prepared(sqlite::Statement& statement, const char* sql) const {
  if (!statement) statement = db_.prepare(expanded(sql));
  return statement;
}

void KeyTables::create(bool text_keys) {
  format_.create();
  format_.set("indexed", Value::of_integer(0));
  db_.execute(expanded("CREATE TABLE $keys(id INTEGER PRIMARY KEY, key ") + (text_keys ? "TEXT" : "INTEGER") +
              " NOT NULL, alias INTEGER NOT NULL, made INTEGER NOT NULL, business_key TEXT NOT NULL, hash NOT NULL,"
              " UNIQUE (key, alias))");
  db_.execute(expanded("CREATE TABLE $index(hash, id INTEGER, PRIMARY KEY (hash, id)) WITHOUT ROWID"));
}

void KeyTables::check() {
  if (found_) return format_.check_version();
  format_.check();
  format_.require_table(kKeys);
  format_.require_table(kIndex);
  utf8_ = compare(db_.scalar("SELECT length(CAST('a' AS BLOB))").get(), Value::of_integer(1)) == 0;
  found_ = true;
}

std::int64_t KeyTables::data_version() {
  if (!data_version_) data_version_ = db_.prepare("PRAGMA " + quote(store_.schema) + ".data_version");
  return only_integer(data_version_);
}

std::int64_t KeyTables::last_id() { return only_integer(prepared(last_id_, "SELECT max(id) FROM $keys")); }

// The mark moves last. Entries that an attempt left beyond it do no harm, and the next attempt passes over them.
void KeyTables::extend_index() {
  db_.execute(expanded("INSERT OR IGNORE INTO $index(hash, id) SELECT hash, id FROM $keys WHERE id > ?1 ORDER BY hash"),
              {Value::of_integer(indexed())});
  format_.set("indexed", Value::of_integer(last_id()));
}

bool KeyTables::index_covers(std::int64_t rows) {
  const Value count = Value::of_integer(rows);
  const std::string sql = expanded("SELECT count(*) FROM $index CROSS JOIN $keys USING (id, hash) WHERE id <= ?1");
  return compare(db_.scalar(sql, {count}).get(), count) == 0;
}

void KeyTables::visit_range(std::int64_t after, std::int64_t last, const Visit& visit) {
  if (after >= last) return;
  prepared(range_, "SELECT id, key, alias, made, business_key, hash FROM $keys WHERE id > ?1 AND id <= ?2 ORDER BY id");
  const Resetting rows(range_.with({Value::of_integer(after), Value::of_integer(last)}));
  while (after < last) {
    ++after;
    if (!rows->step() || rows->integer(0) != after) throw Damaged(name_of(after) + " is missing");
    visit(key_row(range_));
  }
}

void KeyTables::visit_hash(Value hash, const Visit& visit) {
  prepared(probe_,
           "SELECT i.id, k.key, k.alias, k.made, k.business_key, k.hash"
           " FROM $index AS i LEFT JOIN $keys AS k ON k.id = i.id WHERE i.hash = ?1");
  visit_key_rows(probe_.with({hash}), visit);
}

void KeyTables::visit_by_hash(const Visit& visit) {
  sqlite::Statement all =
      db_.prepare(expanded("SELECT id, key, alias, made, business_key, hash FROM $keys ORDER BY hash"));
  visit_key_rows(all, visit);
}

bool KeyTables::insert(const KeyRow& row) {
  if (!utf8_) require_lossless(row.business_key);
  prepared(insert_, "INSERT OR IGNORE INTO $keys(id, key, alias, made, business_key, hash) VALUES (?, ?, ?, ?, ?, ?)");
  const sqlite3_int64 callers_rowid = sqlite3_last_insert_rowid(db_.handle());
  insert_
      .with({Value::of_integer(row.id), row.key, Value::of_integer(row.alias), Value::of_integer(row.made ? 1 : 0),
             row.business_key, row.hash})
      .run();
  sqlite3_set_last_insert_rowid(db_.handle(), callers_rowid);
  return sqlite3_changes(db_.handle()) == 1;
}

// On its way into a UTF-16 database, text that is not valid Unicode is altered, and would never be found again.
void KeyTables::require_lossless(Value text) {
  const Resetting echo(prepared(echo_, "SELECT ?1").with({text}));
  if (echo->step() && compare(echo->column(0), text) == 0) return;
  throw Error("the business key " + describe(text) + " is not valid Unicode; cast the field to a blob");
}

std::optional<KeyTables::Holders> KeyTables::holders(Value key) {
  prepared(holders_,
           "SELECT id, (SELECT max(alias) FROM $keys WHERE key = ?1) FROM $keys WHERE key = ?1 ORDER BY alias LIMIT 1");
  const Resetting row(holders_.with({key}));
  if (!row->step()) return std::nullopt;
  return Holders{row->integer(0), row->integer(1)};
}

OwnedValue KeyTables::last_made() {
  const Resetting row(prepared(last_made_, "SELECT key FROM $keys WHERE made ORDER BY id DESC LIMIT 1"));
  return row->step() ? OwnedValue(row->column(0)) : OwnedValue();
}

std::string KeyTables::name_of(std::int64_t id) const {
  return "row " + std::to_string(id) + " of " + store_.companion(kKeys);
}

}  // namespace almanac
