// One connection's knowledge of a key store: its tables, with a cache in front that never outlives a row.
//
//     id   1 ............ floor ............ indexed ............ last
//          |  some cached   |            all cached                |
//          |           in <store>_index         |     the tail     |
//
// Rows are appended, so what is cached goes wrong when a rollback cuts off the end, or brings back what was erased.
// SQLite tells us of those. Another connection's commit starts the cache afresh, which is cheap, since a commit leaves
// a short tail. A row is inserted under the id that follows the last one known, so one that we have not seen makes it
// fail.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/operator.h"
#include "engine/runtime/memory_budget.h"
#include "keys/business_key.h"
#include "keys/key_cache.h"
#include "keys/key_tables.h"
#include "keys/key_type.h"

namespace almanac {

// Keys that it returns last until the next call.
class CachedKeys {
 public:
  // Reading this many rows in order costs about as much as one look-up through an index.
  static constexpr std::int64_t kRowsPerProbe = 16;

  CachedKeys(KeyTables& tables, const MemoryBudget& memory, KeyRules rules, KeyType type)
      : tables_(tables), memory_(memory), type_(type), stored_(rules) {}

  // NULL when the business key has none.
  Value find(BusinessKey& business_key);
  // Only while locked(), and after find() gave NULL. Gives NULL if the key and alias are taken, or if a row has come
  // that was not known: then find() again.
  Value append(BusinessKey& business_key, Value key, std::int64_t alias, bool made);
  // find() and append() for many business keys. business_key(i) gives each, and choose() a key that is free.
  // Only while locked(), and inside a run that is undone if this throws. Returns how many keys it made.
  std::int64_t make_all(std::size_t count, const std::function<BusinessKey&(std::size_t)>& business_key,
                        const std::function<Value()>& choose);
  // Before the first make_all() of an input.
  void start_input() { cache_.expect_anew(); }
  // As append(), for a key that has no business key any more. False where that gives NULL.
  bool append_erased(Value key);
  // Only while locked(). Returns how many business keys the key had.
  std::int64_t erase(Value key);
  // Looks at the tables if they are doubted. find() does so itself.
  void catch_up() {
    if (doubted_) refresh();
  }

  // The last integer that the store chose. After find().
  std::optional<std::int64_t> last_made();
  std::int64_t last_id() const { return last_; }
  // Has the business key as many fields as those of the store? After catch_up().
  bool fits(const BusinessKey& business_key) const { return width_ == 0 || business_key.width() == width_; }
  // Differs after a rollback, and once another connection's commit has been noticed.
  std::uint64_t generation() const { return generation_; }
  std::int64_t memory_limit() const { return memory_.limit(); }

  // Look at the tables again before the next answer.
  void doubt() { doubted_ = true; }
  // Does this connection hold the write lock, in a transaction whose end we will hear of?
  bool locked() const { return locked_; }
  void lock();
  void on_transaction(TransactionEvent event, int savepoint);

  // Reads a stored row's business key into `business_key`. Throws if the row is not sound.
  void read(const KeyRow& row, BusinessKey& business_key) const;

 private:
  static constexpr std::int64_t kNothing = -1;

  // After a change that failed half way, nothing that is cached is believed.
  template <class Change>
  void change_cache(const Change& change) {
    try {
      change();
    } catch (...) {
      trusted_ = kNothing;
      doubt();
      throw;
    }
  }

  bool append_row(std::string_view identity, const KeyRow& row);
  void make_room();
  std::uint32_t remember(const KeyRow& row);
  void refresh();
  void start_afresh(std::int64_t indexed);
  void cut_tail(std::int64_t last);
  Value probe(BusinessKey& business_key);
  void load_all();
  void extend_index();
  void finish_statement();
  void require_width(BusinessKey& business_key) const;

  KeyTables& tables_;
  const MemoryBudget& memory_;
  KeyType type_;
  BusinessKey stored_;
  OwnedValue probed_;

  KeyCache cache_;
  std::vector<std::uint32_t> tail_;  // the slots of the rows after indexed_
  std::int64_t floor_ = 0;
  std::int64_t indexed_ = 0;
  std::int64_t last_ = 0;
  std::int64_t probes_ = 0;
  std::int64_t indexed_early_ = 0;  // rows, by finish_statement() in this transaction
  std::size_t width_ = 0;           // 0 while the store is empty
  std::optional<std::int64_t> last_made_;

  bool doubted_ = true;
  bool locked_ = false;
  bool appended_ = false;  // in this transaction
  bool erased_ = false;    // in this transaction
  std::int64_t data_version_ = 0;
  std::uint64_t generation_ = 0;
  // The last row that no rollback has touched. Events come in the middle of our own statements, so they only note this.
  std::int64_t trusted_ = kNothing;
  std::vector<std::int64_t> savepoints_;  // trusted_ at each
};

}  // namespace almanac
