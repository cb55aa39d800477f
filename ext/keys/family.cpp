// hash_fields, and the functions on a key store.
#include "engine/core/family.h"

#include <memory>
#include <string>
#include <vector>

#include "engine/core/format.h"
#include "keys/hasher.h"
#include "keys/key_input.h"
#include "keys/key_store.h"
#include "sqlite/secure_delete.h"

namespace almanac {
namespace {

void hash_fields(const Call& call) {
  FieldEncoder encoder;
  for (std::size_t i = 0; i < call.size(); ++i) encoder.add(call[i]);
  call.result(Hasher(Algorithm::kXxh128).hash_encoded(encoder.bytes()));
}

void hash_fields_with(const Call& call) {
  struct Hashing {
    Hasher hasher;
    std::vector<Value> fields = {};
  };
  const auto hashing = call.cached<Hashing>(0, [&] { return Hashing{Hasher(algorithm_named(call.text(0)))}; });
  hashing->fields.clear();
  for (std::size_t i = 1; i < call.size(); ++i) hashing->fields.push_back(call[i]);
  call.result(hashing->hasher.hash(hashing->fields));
}

// A key store, as one statement uses it.
class StoreInUse {
 public:
  StoreInUse(Connection& connection, std::string_view name)
      : store_(std::static_pointer_cast<KeyStore>(connection.find(kKeyStoreModule, name))),
        business_key_(store_->rules()) {
    store_->keys().doubt();
  }

  // Answers with the key that `act` gives. The business key is the arguments from `first_field` on.
  template <class Act>
  static void answer(const Call& call, std::size_t first_field, const Act& act) {
    const auto use = call.cached<StoreInUse>(0, [&] { return StoreInUse(call.connection(), call.text(0)); });
    use->business_key_.clear();
    for (std::size_t i = first_field; i < call.size(); ++i) use->business_key_.add(call[i]);
    const Value key = naming_errors(call.text(0), [&] { return act(*use); });
    call.result(key.is_null() ? use->store_->unknown_key() : key);
  }

  Value look_up() { return store_->find(business_key_); }

  Value find_or_make() {
    // A known key is given without the write lock.
    if (!store_->keys().locked() || business_key_.is_blank()) {
      if (const Value key = look_up(); !key.is_null() || business_key_.is_blank()) return key;
    }
    return locked([&](KeyStore& store) { return store.find_or_make(business_key_); });
  }

  Value alias(Value key) {
    if (business_key_.is_blank()) return look_up();
    return locked([&](KeyStore& store) { return store.alias(key, business_key_); });
  }

  // Runs write(store), whole or not at all, and gives its value.
  template <class Write>
  Value atomically(const Write& write) {
    const Identity table = store_->identity();
    Connection& connection = store_->connection();
    connection.run_atomically(table, [&] {
      if (!store_->keys().locked()) require_current(connection.find(table));
      store_->keys().lock();
      written_.assign(write(*store_));
    });
    return written_.get();
  }

  Value survivor(Value key) { return store_->survivor(key); }

 private:
  // The first write of a transaction goes through the virtual table, which then hears how the transaction ends.
  template <class Write>
  Value locked(const Write& write) {
    Connection& connection = store_->connection();
    const std::int64_t before = sqlite3_total_changes64(connection.db().handle());
    const Value key = store_->keys().locked() ? write(*store_) : atomically(write);
    connection.activity().key_changes += sqlite3_total_changes64(connection.db().handle()) - before;
    return key;
  }

  // After a change of schema SQLite connects the table anew, and tells only the new definition of transactions.
  void require_current(const std::shared_ptr<Operator>& current) {
    const auto store = std::dynamic_pointer_cast<KeyStore>(current);
    if (!store || store->rules() != store_->rules())
      throw Error("it was replaced while in use; run the statement again");
    store_ = store;
  }

  std::shared_ptr<KeyStore> store_;
  BusinessKey business_key_;
  OwnedValue written_;
};

void supernatural_key(const Call& call) {
  StoreInUse::answer(call, 1, [](StoreInUse& store) { return store.find_or_make(); });
}

void supernatural_key_lookup(const Call& call) {
  StoreInUse::answer(call, 1, [](StoreInUse& store) { return store.look_up(); });
}

void supernatural_key_alias(const Call& call) {
  StoreInUse::answer(call, 2, [&](StoreInUse& store) { return store.alias(call[1]); });
}

template <class Write>
void change_store(const Call& call, const Write& write) {
  StoreInUse::answer(call, call.size(), [&](StoreInUse& store) { return store.atomically(write); });
}

void supernatural_key_load(const Call& call) {
  const std::shared_ptr<KeyInput> input = KeyInput::of(call);
  change_store(call, [&](KeyStore& store) {
    std::int64_t made = 0;
    store.keys().start_input();
    input->scan([&](const Batch& rows) { made += store.make_all(rows); });
    return Value::of_integer(made);
  });
}

void supernatural_key_erase(const Call& call) {
  const sqlite::Database db = call.connection().db();
  const sqlite::SecureDelete overwriting(db);
  change_store(call, [&](KeyStore& store) {
    sqlite::forget_index_samples(db, store.identity().schema);
    return Value::of_integer(store.erase(call[1]));
  });
}

void supernatural_key_merge(const Call& call) {
  change_store(call, [&](KeyStore& store) {
    store.merge(call[1], call[2]);
    return call[2];
  });
}

void supernatural_key_survivor(const Call& call) {
  StoreInUse::answer(call, call.size(), [&](StoreInUse& store) { return store.survivor(call[1]); });
}

}  // namespace

Family keys_family() {
  constexpr int kAny = Function::kAny;
  return {
      .modules = {key_store_module()},
      .functions = {
          {"hash_fields", "field, ...", "A 16-byte hash of the fields, in order", 1, kAny, Effect::kPure, hash_fields},
          {"hash_fields_with", "algorithm, field, ...",
           "A hash by xxh128, xxh64, md5, sha1, sha256, sha512, plain, dbt or automate_dv", 2, kAny, Effect::kPure,
           hash_fields_with},
          {"supernatural_key", "store, field, ...", "The durable key of a business key, made if it has none", 2, kAny,
           Effect::kReads, supernatural_key},
          {"supernatural_key_lookup", "store, field, ...", "The durable key of a business key, or NULL", 2, kAny,
           Effect::kReads, supernatural_key_lookup},
          {"supernatural_key_alias", "store, key, field, ...", "Ties one more business key to an existing key", 3, kAny,
           Effect::kReads, supernatural_key_alias},
          {"supernatural_key_load", "store, input, column, ...",
           "Makes the keys that a whole table or query needs, and gives their number", 3, kAny, Effect::kDirect,
           supernatural_key_load},
          {"supernatural_key_erase", "store, key",
           "Forgets a key's business keys, and gives their number; the key is never made again", 2, 2, Effect::kDirect,
           supernatural_key_erase},
          {"supernatural_key_merge", "store, key, survivor", "Notes that two keys are one member", 3, 3,
           Effect::kDirect, supernatural_key_merge},
          {"supernatural_key_survivor", "store, key", "The key that a key is merged into in the end, or the key itself",
           2, 2, Effect::kReads, supernatural_key_survivor},
      }};
}

}  // namespace almanac
