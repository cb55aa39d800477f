// The tables of a key store, in format 1, and the SQL on them.
//
//   <store>_keys(id, key, alias, made, business_key, hash)   a row per business key; only ever appended to
//   <store>_index(hash, id)                                  the rows of _keys up to `indexed`
//   <store>_meta(name, value)                                `format` and `indexed`
//
// Ids run 1, 2, 3, ... without gaps. `alias` numbers the business keys of one key from 0, and `made` is 1 where the
// store chose the key. A new business key is one INSERT, so it needs no transaction of its own to be whole. Hashes
// arrive in random order, which makes an index on them slow to keep row by row; ours is filled in sorted batches.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engine/storage/format.h"
#include "engine/table/connection.h"

namespace almanac {

struct KeyRow {
  std::int64_t id = 0;
  Value key;
  std::int64_t alias = 0;
  bool made = false;
  Value business_key;
  Value hash;
};

class KeyTables {
 public:
  static constexpr const char* kKeys = "keys";
  static constexpr const char* kIndex = "index";
  // Takes a row, which lasts until it returns.
  using Visit = std::function<void(const KeyRow&)>;

  KeyTables(sqlite::Database db, Identity store);

  void create(bool text_keys);
  // Throws unless the tables are there, in a format that this release knows. Call it before the rest.
  void check();

  // Differs after another connection has committed.
  std::int64_t data_version();
  std::int64_t last_id();
  std::int64_t indexed() { return format_.integer("indexed", 0); }
  // Brings the index up to the last row.
  void extend_index();
  // Does the index list the first `rows` rows, each under its hash?
  bool index_covers(std::int64_t rows);

  // The rows after id `after`, up to id `last`. Throws if one is missing.
  void visit_range(std::int64_t after, std::int64_t last, const Visit& visit);
  // The indexed rows with that hash.
  void visit_hash(Value hash, const Visit& visit);
  void visit_by_hash(const Visit& visit);

  // False if its id, or its key and alias, are taken.
  bool insert(const KeyRow& row);

  struct Holders {
    std::int64_t first_id;
    std::int64_t last_alias;
  };
  // Of the rows that have this key, if any do.
  std::optional<Holders> holders(Value key);
  // NULL if the store has made none.
  OwnedValue last_made();

  // "row 7 of customer_keys", for messages.
  std::string name_of(std::int64_t id) const;

 private:
  // Prepares `statement` at its first use. In `sql`, $keys and $index stand for the tables.
  sqlite::Statement& prepared(sqlite::Statement& statement, const char* sql) const;
  std::string expanded(std::string_view sql) const;
  void require_lossless(Value text);

  sqlite::Database db_;
  Identity store_;
  StoredFormat format_;
  bool found_ = false;
  bool utf8_ = true;
  sqlite::Statement data_version_, last_id_, range_, probe_, insert_, holders_, last_made_, echo_;
};

}  // namespace almanac
