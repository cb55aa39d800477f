// key_store: durable keys for business keys. A committed key never changes and never goes to another business key.
//
// A known business key costs a look-up in memory, or in the store's index; a new one costs an appended row.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "engine/table/family.h"
#include "keys/ledger.h"
#include "keys/shared_sequence.h"

namespace almanac {

inline constexpr const char* kKeyStoreModule = "key_store";

Module key_store_module();

// Keys that it returns last until the next call.
class KeyStore : public Operator, public Storage {
 public:
  explicit KeyStore(BindContext& context);

  const KeyRules& rules() const { return rules_; }
  // What stands in for NULL.
  Value unknown_key() const { return unknown_key_.get(); }
  Ledger& ledger() { return ledger_; }

  // NULL when the business key has none.
  Value find(BusinessKey& business_key);
  // These two need ledger().locked(), and a business key that is not blank.
  Value find_or_make(BusinessKey& business_key);
  Value alias(Value key, BusinessKey& business_key);

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  Storage* storage() override { return this; }
  void create() override;
  void write(const Change& change) override;
  void retire() override { gone_ = true; }
  void on_transaction(TransactionEvent event, int savepoint) override;
  std::string verify() override;

 private:
  class Busy;
  enum class Sharing : std::uint8_t { kNever, kWithinStatement, kAlways };

  Value choose_key(bool skip_taken);
  Value tie(Value key, BusinessKey& business_key, Sharing sharing);
  std::int64_t next_alias(Value key, BusinessKey& business_key, Sharing sharing);

  KeyRules rules_;
  KeyType type_;
  OwnedValue unknown_key_;
  const Input* rows_;
  mutable KeyTables tables_;
  Ledger ledger_;
  SharedSequence sequence_;
  BusinessKey inserted_;
  OwnedValue chosen_;
  std::optional<std::int64_t> statement_start_;  // the last row before the INSERT that is under way
  bool busy_ = false;
  bool gone_ = false;
};

}  // namespace almanac
