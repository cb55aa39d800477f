// The tables of a key store, in format 2, and the SQL on them. Format 1 has no erased rows, and lacks the last table.
//
//   <store>_keys(id, key, alias, made, business_key, hash)   a row per business key; none is ever deleted
//   <store>_index(hash, id)                                  the rows of _keys up to `indexed`, but for erased ones
//   <store>_meta(name, value)                                `format` and `indexed`
//   <store>_merged:keys(key, merged_into)
//
// Ids run 1, 2, 3, ... without gaps. `alias` numbers the business keys of one key from 0, and `made` is 1 where the
// store chose the key. A new business key is one INSERT, so it needs no transaction of its own to be whole. Hashes
// arrive in random order, which makes an index on them slow to keep row by row; ours is filled in sorted batches.
// An erased row has empty text for its business key and hash, since format 1 declared them NOT NULL.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "engine/core/connection.h"
#include "engine/core/format.h"
#include "keys/batch_insert.h"

namespace almanac {

struct KeyRow {
  std::int64_t id = 0;
  Value key;
  std::int64_t alias = 0;
  bool made = false;
  Value business_key;
  Value hash;

  static bool is_erased(Value cell) { return cell.is_text() && cell.bytes().empty(); }
  bool is_erased() const { return is_erased(business_key) && is_erased(hash); }
};

class KeyTables {
 public:
  static constexpr const char* kKeys = "keys";
  static constexpr const char* kIndex = "index";
  static constexpr const char* kMerges = "merged:keys";
  // Takes a row, which lasts until it returns.
  using Visit = std::function<void(const KeyRow&)>;

  KeyTables(sqlite::Database db, Identity store);

  void create(bool text_keys);
  // Throws unless the tables are there, in a format that this release knows. Call it before the rest.
  void check();
  // Brings format 1 up to date. Call it before an erased row or a merge is written.
  void migrate();

  // Differs after another connection has committed.
  std::int64_t data_version();
  std::int64_t last_id();
  std::int64_t indexed() { return format_.integer("indexed", 0); }
  // Brings the index up to the last row.
  void extend_index();
  // Is a statement that writes under way? It will set changes() when it ends.
  bool is_in_write() const { return db_.is_writing(); }
  // Runs `work`, which extends the index, and leaves changes() as it was.
  void keeping_changes(const std::function<void()>& work);
  // Does the index list the first `rows` rows, each under its hash?
  bool index_covers(std::int64_t rows);

  // The rows after id `after`, up to id `last`. Throws if one is missing.
  void visit_range(std::int64_t after, std::int64_t last, const Visit& visit);
  // The indexed rows with that hash.
  void visit_hash(Value hash, const Visit& visit);
  // All but the erased ones.
  void visit_by_hash(const Visit& visit);
  // The last row up to id `last` that is not erased, if there is one.
  void visit_last_kept(std::int64_t last, const Visit& visit);
  void visit_key(Value key, const Visit& visit);

  // False if its id, or its key and alias, are taken.
  bool insert(const KeyRow& row);
  // The same, and faster, for rows that are known to be free. They are stored by flush() at the latest.
  void queue(const KeyRow& row);
  void flush();
  // Call it before the first queue().
  void start_queue() { queued_.clear(); }
  // Blanks the rows of a key, and takes them out of the index.
  void erase(Value key);

  // NULL if it is merged into none.
  OwnedValue merged_into(Value key);
  bool is_survivor(Value key);
  // With NULL, into none.
  void merge(Value key, Value into);
  // The key, and what it is merged into, of each merge.
  void visit_merges(const std::function<void(Value key, Value into)>& visit);
  // Each key with NULL, and then the merges.
  void visit_keys(const std::function<void(Value key, Value into)>& visit);
  // An SQL condition on the rows of _keys, that their key is merged into one of `list`. Empty if none can be.
  std::string merged_into_any(const std::string& list) const;

  struct Holders {
    std::int64_t first_id;
    std::int64_t last_alias;
    bool erased;
  };
  // Of the rows that have this key, if any do.
  std::optional<Holders> holders(Value key);
  // The first key from `key` on, upwards or downwards, that it has.
  std::optional<std::int64_t> next_taken(std::int64_t key, bool upwards);
  // NULL if the store has made none.
  OwnedValue last_made();

  // Only inside almanac_redefine.
  void create_again(bool text_keys);
  // Makes all keys count as brought in, so that new ones start at `first` and skip them.
  void disown_keys();
  // The index is wrong from the first rehash() until it is rebuilt.
  void rehash(std::int64_t id, Value hash);
  void rebuild_index();

  // "row 7 of customer_keys", for messages.
  std::string name_of(std::int64_t id) const;

 private:
  // Prepared at its first use. `sql` is a literal, in which $keys, $index and $merged:keys stand for the tables.
  sqlite::Statement& statement(const char* sql);
  std::string expanded(std::string_view sql) const;
  void create_merges();
  void index_range(std::int64_t after, std::int64_t last);
  void require_lossless(Value text);

  sqlite::Database db_;
  Identity store_;
  StoredFormat format_;
  bool found_ = false;
  bool has_merges_ = false;
  bool utf8_ = true;
  BatchInsert queued_, listed_;
  sqlite::Statement data_version_, insert_;
  std::map<const char*, sqlite::Statement> statements_;
};

}  // namespace almanac
