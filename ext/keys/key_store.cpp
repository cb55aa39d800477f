#include "keys/key_store.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "engine/bind/bind_context.h"
#include "engine/execution/execution_context.h"
#include "keys/audit.h"
#include "keys/key_options.h"

namespace almanac {
namespace {

enum KeyColumn : std::uint8_t { kKeyColumn, kBusinessKeyColumn, kHashColumn, kIdColumn };

// An append fails when the key is taken or a row has come unseen. Neither can go on for long in a sound store.
constexpr int kMostAttempts = 8;

[[noreturn]] void give_up() { throw Damaged("its tables take no more keys"); }

// Leaves out the rows that come during the read, so that a query which makes keys from the listing ends.
class KeyListing : public RowStream {
 public:
  KeyListing(std::unique_ptr<RowSource> rows, std::int64_t last_id)
      : rows_(std::move(rows)), last_id_(Value::of_integer(last_id)) {}

  bool next(std::span<Value> row) override {
    while (const Value* stored = rows_->next()) {
      if (compare(stored[kIdColumn], last_id_) > 0) continue;
      std::copy_n(stored, kIdColumn, row.begin());
      return true;
    }
    return false;
  }
  bool rewind() override { return false; }

 private:
  std::unique_ptr<RowSource> rows_;
  Value last_id_;
};

}  // namespace

// Keeps a trigger on the store's own tables from calling back into it.
class KeyStore::Busy {
 public:
  explicit Busy(KeyStore& store) : busy_(store.busy_) {
    if (std::exchange(busy_, true)) throw Error("a trigger on its own tables uses it; drop that trigger");
  }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { busy_ = false; }

 private:
  bool& busy_;
};

KeyStore::KeyStore(BindContext& context)
    : rules_(key_rules(context.options())),
      type_(key_type(context.options())),
      unknown_key_(unknown_key_of(context.options(), type_)),
      rows_(&context.stored(
          KeyTables::kKeys,
          {{"key", type_.is_guid() ? "TEXT" : "INTEGER"}, {"business_key", "TEXT"}, {"hash"}, {"id", "INTEGER"}},
          "id")),
      tables_(context.connection().db(), context.identity()),
      ledger_(tables_, rules_, type_),
      sequence_(context.connection().db(), context.identity().schema),
      inserted_(rules_) {
  for (const std::size_t column : {kKeyColumn, kBusinessKeyColumn, kHashColumn}) {
    schema_.columns[schema_.add_dimension(*rows_, column)].sources.clear();
  }
}

void KeyStore::create() {
  tables_.create(type_.is_guid());
  if (type_.kind == KeyType::Kind::kDatabaseUnique) sequence_.create();
}

std::unique_ptr<RowStream> KeyStore::read(ExecutionContext& context) const {
  const std::int64_t last_id = context.once<std::int64_t>(&tables_, [&] {
    tables_.check();
    return tables_.last_id();
  });
  return std::make_unique<KeyListing>(context.pull({*rows_, {kKeyColumn, kBusinessKeyColumn, kHashColumn, kIdColumn}}),
                                      last_id);
}

Value KeyStore::find(BusinessKey& business_key) {
  const Busy busy(*this);
  return ledger_.find(business_key);
}

Value KeyStore::find_or_make(BusinessKey& business_key) {
  const Busy busy(*this);
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    Value key = ledger_.find(business_key);
    if (key.is_null()) key = ledger_.append(business_key, choose_key(attempt > 0), 0, true);
    if (!key.is_null()) return key;
  }
  give_up();
}

Value KeyStore::choose_key(bool skip_taken) {
  if (type_.is_guid()) {
    std::array<char, 8> random{};
    sqlite3_randomness(static_cast<int>(random.size()), random.data());
    chosen_.assign(Value::of_text(uuid_v7(std::chrono::floor<Duration>(std::chrono::system_clock::now()), random)));
    return chosen_.get();
  }
  const bool shared = type_.kind == KeyType::Kind::kDatabaseUnique;
  Value key = Value::of_integer(type_.after(shared ? sequence_.last() : ledger_.last_made()));
  while (compare(key, unknown_key()) == 0 || (skip_taken && tables_.holders(key))) {
    key = Value::of_integer(type_.after(key.integer()));
  }
  if (shared) sequence_.advance_to(key.integer());
  return key;
}

Value KeyStore::alias(Value key, BusinessKey& business_key) { return tie(key, business_key, Sharing::kAlways); }

Value KeyStore::tie(Value key, BusinessKey& business_key, Sharing sharing) {
  const Busy busy(*this);
  chosen_ = type_.read(key);
  key = chosen_.get();
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    if (const Value known = ledger_.find(business_key); !known.is_null()) {
      if (compare(known, key) == 0) return known;
      throw Error("the business key " + describe(business_key.json()) + " already has the key " + describe(known) +
                  "; a key never changes, so it cannot be given " + describe(key));
    }
    if (!statement_start_) statement_start_ = ledger_.last_id();
    const std::int64_t alias = next_alias(key, business_key, sharing);
    if (type_.kind == KeyType::Kind::kDatabaseUnique) sequence_.advance_to(key.integer());
    if (const Value stored = ledger_.append(business_key, key, alias, false); !stored.is_null()) return stored;
  }
  give_up();
}

std::int64_t KeyStore::next_alias(Value key, BusinessKey& business_key, Sharing sharing) {
  const std::optional<KeyTables::Holders> holders = tables_.holders(key);
  if (!holders) {
    if (sharing == Sharing::kAlways) throw Error("it has no key " + describe(key) + "; give one that it has");
    if (compare(key, unknown_key()) != 0) return 0;
    throw Error("the key " + describe(key) + " is its unknown_key; leave that row out, or choose another unknown_key");
  }
  if (sharing == Sharing::kNever || (sharing == Sharing::kWithinStatement && holders->first_id <= statement_start_)) {
    throw Error("the key " + describe(key) + " belongs to another business key than " + describe(business_key.json()) +
                "; if both are the same thing, tie them with supernatural_key_alias");
  }
  if (holders->last_alias == INT64_MAX) give_up();
  return holders->last_alias + 1;
}

void KeyStore::write(const Change& change) {
  if (change.kind != Change::Kind::kInsert) {
    throw Error("keys never change, so UPDATE and DELETE are refused; use supernatural_key_alias, or a new store");
  }
  if (busy_) throw Error("a trigger on its own tables writes to it; drop that trigger");
  ledger_.lock();
  const Value key = change.values[kKeyColumn];
  if (!inserted_.read(change.values[kBusinessKeyColumn])) {
    throw Error("business_key " + describe(change.values[kBusinessKeyColumn]) +
                " is not a JSON array of fields; write it as json_array(a, b)");
  }
  if (inserted_.is_blank()) {
    find(inserted_);  // which checks the number of fields
    if (key.is_blank()) return;
    throw Error("the key " + describe(key) + " has the blank business key " + describe(inserted_.json()) +
                "; leave that row out");
  }
  if (key.is_blank()) {
    find_or_make(inserted_);
  } else {
    // Rows that bring their hash are another store's listing, in which an alias repeats its key.
    tie(key, inserted_, change.values[kHashColumn].is_blank() ? Sharing::kNever : Sharing::kWithinStatement);
  }
}

void KeyStore::on_transaction(TransactionEvent event, int savepoint) {
  if (!busy_) statement_start_.reset();
  if (event != TransactionEvent::kSync) return ledger_.on_transaction(event, savepoint);
  if (gone_ || busy_) return;
  const Busy busy(*this);
  try {
    ledger_.on_transaction(event, savepoint);
  } catch (const sqlite::Failure& failure) {
    // The store may have been renamed or dropped through a later definition. Its rows are whole without the index.
    if (!failure.is_about_sql()) throw;
  }
}

std::string KeyStore::verify() {
  const Busy busy(*this);
  return damage_found_by([&] { audit_key_store(tables_, ledger_, rules_, type_, sequence_); });
}

Module key_store_module() {
  using enum Companion::Kind;
  return {
      .name = kKeyStoreModule,
      .help = "Keeps a durable key for each business key",
      .options = key_store_options(),
      .table = define<KeyStore>,
      .stores = true,
      .companions = {
          {kShadowTable, StoredFormat::kSuffix}, {kShadowTable, KeyTables::kKeys}, {kShadowTable, KeyTables::kIndex}}};
}

}  // namespace almanac
