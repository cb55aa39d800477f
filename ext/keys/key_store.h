// key_store: durable keys for business keys. A committed key never changes and never goes to another business key.
//
// A known business key costs a look-up in memory, or in the store's index; a new one costs an appended row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/family.h"
#include "engine/core/scan_request.h"
#include "engine/vtab/filtering_operator.h"
#include "keys/cached_keys.h"
#include "keys/shared_sequence.h"
#include "keys/survivors.h"
#include "vector/batch.h"

namespace almanac {

inline constexpr const char* kKeyStoreModule = "key_store";

Module key_store_module();

// Keys that it returns last until the next call.
class KeyStore : public Operator, public Storage, public FilteringOperator {
 public:
  explicit KeyStore(BindContext& context);

  const KeyRules& rules() const { return rules_; }
  // What stands in for NULL.
  Value unknown_key() const { return unknown_key_.get(); }
  CachedKeys& keys() { return keys_; }

  // NULL when the business key has none.
  Value find(BusinessKey& business_key);
  // These two need keys().locked(), and a business key that is not blank.
  Value find_or_make(BusinessKey& business_key);
  Value alias(Value key, BusinessKey& business_key);

  // These three need a run_atomically().
  // As find_or_make() for each row, whose values are a business key's fields. Returns how many keys it made.
  std::int64_t make_all(const Batch& rows);
  // Returns how many business keys it forgot.
  std::int64_t erase(Value key);
  void merge(Value key, Value into);
  // NULL for a key that the store does not have.
  Value survivor(Value key);

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  bool takes_filters_on(std::size_t column) const override;
  Storage* storage() override { return this; }
  void create() override;
  void write(const Change& change) override;
  void redefine(Operator& previous) override;
  void retire() override { gone_ = true; }
  void on_transaction(TransactionEvent event, int savepoint) override;
  std::string verify() override;

 private:
  class Busy;
  enum class Sharing : std::uint8_t { kNever, kWithinStatement, kAlways };

  bool narrow(ExecutionContext& context, ScanRequest& scan) const;
  std::vector<OwnedValue> keys_of(std::span<const OwnedValue> business_keys) const;
  Value choose_key(bool skip_taken);
  // A key that an inserted merge names is yet to be brought in, and must not go to another member meanwhile.
  bool is_reserved(Value key) {
    return compare(key, unknown_key()) == 0 || (brought_merges_ && tables_.is_survivor(key));
  }
  void refuse_unknown_key(Value key) const;
  // In its stored form. Throws unless the store has it.
  OwnedValue own_key(Value written);
  void insert(Value key, Value business_key, bool has_hash);
  void bring_in_erased(Value key);
  Value tie(Value key, BusinessKey& business_key, Sharing sharing);
  std::int64_t next_alias(Value key, BusinessKey& business_key, Sharing sharing);

  KeyRules rules_;
  KeyType type_;
  OwnedValue unknown_key_;
  const Input* rows_;
  mutable KeyTables tables_;
  mutable CachedKeys keys_;
  Survivors survivors_;
  SharedSequence sequence_;
  BusinessKey inserted_;
  OwnedValue chosen_;
  std::optional<std::int64_t> statement_start_;  // the last row before the INSERT that is under way
  bool brought_merges_ = false;  // in this transaction, by INSERT, so they may name keys that are yet to come
  bool busy_ = false;
  bool gone_ = false;
};

}  // namespace almanac
