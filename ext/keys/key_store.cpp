#include "keys/key_store.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "engine/bind/bind_context.h"
#include "engine/scan/execution_context.h"
#include "keys/audit.h"
#include "keys/key_options.h"
#include "keys/merges.h"
#include "keys/redefinition.h"
#include "values/text.h"

namespace almanac {
namespace {

// Of the store. A scan of its table has the last two in place of merged_into.
enum KeyColumn : std::uint8_t { kKeyColumn, kBusinessKeyColumn, kHashColumn, kMergedIntoColumn };
enum StoredKeyColumn : std::uint8_t { kIdColumn = kMergedIntoColumn, kAliasColumn };

// An append fails when the key is taken or a row has come unseen. Neither can go on for long in a sound store.
constexpr int kMostAttempts = 8;

[[noreturn]] void give_up() { throw Damaged("its tables take no more keys"); }

[[noreturn]] void no_such_key(Value key) { throw Error("it has no key " + describe(key) + "; give one that it has"); }

// One that lists the values which it takes, byte for byte, and no more than a statement can bind.
std::optional<Filter> listing_filter(const ExecutionContext& context, KeyColumn column) {
  constexpr std::size_t kLongestList = 900;
  for (Filter& filter : context.filters_on(column)) {
    const bool takes_null = filter.asks_for_null();
    if (is_equality(filter.comparison) && !takes_null && filter.collation == Collation::kBinary &&
        filter.values.size() <= kLongestList)
      return std::move(filter);
  }
  return std::nullopt;
}

std::string parameter_list(std::size_t count) { return join(std::vector<std::string>(count, "?")); }

// Leaves out the rows that come during the read, so that a query which makes keys from the listing ends.
class KeyListing : public RowStream {
 public:
  // `merges` is null where the query does not ask for them.
  KeyListing(std::unique_ptr<RowSource> rows, std::int64_t last_id, KeyTables* merges)
      : rows_(std::move(rows)), last_id_(Value::of_integer(last_id)), merges_(merges) {}

  bool next(std::span<Value> row) override {
    while (const Value* stored = rows_->next()) {
      const bool erased = KeyRow::is_erased(stored[kBusinessKeyColumn]);
      if (compare(stored[kIdColumn], last_id_) > 0) continue;
      if (erased && compare(stored[kAliasColumn], Value::of_integer(0)) != 0) continue;
      std::copy_n(stored, kIdColumn, row.begin());
      if (erased) row[kBusinessKeyColumn] = row[kHashColumn] = {};
      if (merges_ != nullptr) merged_into_ = merges_->merged_into(row[kKeyColumn]);
      row[kMergedIntoColumn] = merged_into_.get();
      return true;
    }
    return false;
  }
  bool rewind() override { return false; }

 private:
  std::unique_ptr<RowSource> rows_;
  Value last_id_;
  KeyTables* merges_;
  OwnedValue merged_into_;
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
      rows_(&context.stored(KeyTables::kKeys,
                            {{"key", type_.is_guid() ? "TEXT" : "INTEGER"},
                             {"business_key", "TEXT"},
                             {"hash"},
                             {"id", "INTEGER"},
                             {"alias", "INTEGER"}},
                            "id")),
      tables_(context.connection().db(), context.identity()),
      keys_(tables_, context.connection().config().memory, rules_, type_),
      survivors_(tables_, keys_),
      sequence_(context.connection().db(), context.identity().schema),
      inserted_(rules_) {
  for (const std::size_t column : {kKeyColumn, kBusinessKeyColumn, kHashColumn}) {
    schema_.columns[schema_.add_dimension(*rows_, column)].sources.clear();
    // An erased row is not stored as the NULLs that it shows, and only the key has an index.
    if (column != kKeyColumn) schema_.columns[column].filters.clear();
  }
  schema_.add({.name = "merged_into", .type = schema_.columns[kKeyColumn].type, .hidden = true});
}

void KeyStore::create() {
  tables_.create(type_.is_guid());
  if (type_.kind == KeyType::Kind::kDatabaseUnique) sequence_.create();
}

std::unique_ptr<RowStream> KeyStore::read(ExecutionContext& context) const {
  const std::int64_t last_id = context.once<std::int64_t>(&tables_, [&] {
    keys_.doubt();
    tables_.check();
    return tables_.last_id();
  });
  ScanRequest scan{*rows_, {kKeyColumn, kBusinessKeyColumn, kHashColumn, kIdColumn, kAliasColumn}};
  if (narrow(context, scan)) {
    context.note_filtered();
    if (scan.condition.empty() || scan.condition_values.empty()) return std::make_unique<RowList>();
  }
  return std::make_unique<KeyListing>(context.pull(scan), last_id,
                                      context.uses(kMergedIntoColumn) ? &tables_ : nullptr);
}

bool KeyStore::takes_filters_on(std::size_t column) const {
  return column == kBusinessKeyColumn || column == kMergedIntoColumn;
}

// Turns a filter on business_key or merged_into into a condition on the key. False if there is none.
bool KeyStore::narrow(ExecutionContext& context, ScanRequest& scan) const {
  if (const std::optional<Filter> filter = listing_filter(context, kBusinessKeyColumn); filter && !busy_) {
    scan.condition_values = keys_of(filter->values);
    scan.condition = "key IN (" + parameter_list(scan.condition_values.size()) + ")";
    return true;
  }
  const std::optional<Filter> filter = listing_filter(context, kMergedIntoColumn);
  if (!filter) return false;
  scan.condition_values = filter->values;
  scan.condition = tables_.merged_into_any(parameter_list(filter->values.size()));
  return true;
}

std::vector<OwnedValue> KeyStore::keys_of(std::span<const OwnedValue> business_keys) const {
  keys_.catch_up();
  BusinessKey sought(rules_);
  std::vector<OwnedValue> keys;
  for (const OwnedValue& json : business_keys) {
    if (!sought.read(json.get()) || !keys_.fits(sought)) continue;
    if (const Value key = keys_.find(sought); !key.is_null()) keys.emplace_back(key);
  }
  return keys;
}

void KeyStore::redefine(Operator& previous) {
  const auto& before = dynamic_cast<const KeyStore&>(previous);
  adapt_key_tables(tables_, sequence_, {before.rules_, before.type_, before.unknown_key()},
                   {rules_, type_, unknown_key()});
}

Value KeyStore::find(BusinessKey& business_key) {
  const Busy busy(*this);
  return keys_.find(business_key);
}

Value KeyStore::find_or_make(BusinessKey& business_key) {
  const Busy busy(*this);
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    Value key = keys_.find(business_key);
    if (key.is_null()) key = keys_.append(business_key, choose_key(attempt > 0), 0, true);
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
  Value key = Value::of_integer(type_.after(shared ? sequence_.last() : keys_.last_made()));
  while (is_reserved(key) || (skip_taken && tables_.holders(key))) {
    key = Value::of_integer(type_.after(key.integer()));
  }
  if (shared) sequence_.advance_to(key.integer());
  return key;
}

std::int64_t KeyStore::make_all(const Batch& rows) {
  const Busy busy(*this);
  keys_.catch_up();
  const auto business_key = [&](std::size_t row) -> BusinessKey& {
    inserted_.clear();
    for (std::size_t i = 0; i < rows.width(); ++i) inserted_.add(rows.column(i)[row]);
    return inserted_;
  };
  if (type_.is_guid()) return keys_.make_all(rows.size(), business_key, [&] { return choose_key(false); });

  const bool shared = type_.kind == KeyType::Kind::kDatabaseUnique;
  const bool upwards = type_.increment > 0;
  std::optional<std::int64_t> last = shared ? sequence_.last() : keys_.last_made();
  // The nearest key that was brought in, asked for anew whenever it is passed.
  std::optional<std::int64_t> taken = tables_.next_taken(last.value_or(type_.first), upwards);
  const std::int64_t made = keys_.make_all(rows.size(), business_key, [&] {
    Value key;
    do {
      key = Value::of_integer(type_.after(last));
      last = key.integer();
      if (taken && (upwards ? taken < last : taken > last)) taken = tables_.next_taken(key.integer(), upwards);
    } while (last == taken || is_reserved(key));
    return key;
  });
  if (shared && made > 0) sequence_.advance_to(last.value_or(0));
  return made;
}

Value KeyStore::alias(Value key, BusinessKey& business_key) { return tie(key, business_key, Sharing::kAlways); }

Value KeyStore::tie(Value key, BusinessKey& business_key, Sharing sharing) {
  const Busy busy(*this);
  chosen_ = type_.read(key);
  key = chosen_.get();
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    if (const Value known = keys_.find(business_key); !known.is_null()) {
      if (compare(known, key) == 0) return known;
      throw Error("the business key " + describe(business_key.json()) + " already has the key " + describe(known) +
                  "; a key never changes, so it cannot be given " + describe(key));
    }
    if (!statement_start_) statement_start_ = keys_.last_id();
    const std::int64_t alias = next_alias(key, business_key, sharing);
    if (type_.kind == KeyType::Kind::kDatabaseUnique) sequence_.advance_to(key.integer());
    if (const Value stored = keys_.append(business_key, key, alias, false); !stored.is_null()) return stored;
  }
  give_up();
}

std::int64_t KeyStore::next_alias(Value key, BusinessKey& business_key, Sharing sharing) {
  const std::optional<KeyTables::Holders> holders = tables_.holders(key);
  if (!holders) {
    if (sharing == Sharing::kAlways) no_such_key(key);
    refuse_unknown_key(key);
    return 0;
  }
  if (holders->erased) {
    throw Error("the key " + describe(key) + " was erased, and never goes to a business key again; give " +
                describe(business_key.json()) + " a new one, and join the two with supernatural_key_merge");
  }
  if (sharing == Sharing::kNever || (sharing == Sharing::kWithinStatement && holders->first_id <= statement_start_)) {
    throw Error("the key " + describe(key) + " belongs to another business key than " + describe(business_key.json()) +
                "; if both are the same thing, tie them with supernatural_key_alias");
  }
  if (holders->last_alias == INT64_MAX) give_up();
  return holders->last_alias + 1;
}

void KeyStore::refuse_unknown_key(Value key) const {
  if (compare(key, unknown_key()) != 0) return;
  throw Error("the key " + describe(key) + " is its unknown_key; leave that row out, or choose another unknown_key");
}

OwnedValue KeyStore::own_key(Value written) {
  keys_.catch_up();
  OwnedValue key = type_.read(written);
  if (!tables_.holders(key.get())) no_such_key(key.get());
  return key;
}

std::int64_t KeyStore::erase(Value key) {
  const Busy busy(*this);
  if (key.is_blank() || same_field(key, unknown_key())) return 0;
  return keys_.erase(own_key(key).get());
}

void KeyStore::merge(Value key, Value into) {
  const Busy busy(*this);
  const OwnedValue own = own_key(key);
  const OwnedValue survivor = own_key(into);
  survivors_.refuse_cycle(own.get(), survivor.get());
  survivors_.merge(own.get(), survivor.get());
}

Value KeyStore::survivor(Value key) {
  const Busy busy(*this);
  keys_.catch_up();
  if (key.is_blank() || same_field(key, unknown_key())) return {};
  chosen_ = survivors_.of(type_.read(key).get());
  return chosen_.get();
}

void KeyStore::write(const Change& change) {
  if (change.kind != Change::Kind::kInsert) {
    throw Error(
        "keys never change, so UPDATE and DELETE are refused; use supernatural_key_alias, "
        "supernatural_key_merge or supernatural_key_erase");
  }
  if (busy_) throw Error("a trigger on its own tables writes to it; drop that trigger");
  keys_.lock();
  const Value key = change.values[kKeyColumn];
  const Value merged_into = change.values[kMergedIntoColumn];
  const auto insert_row = [&] {
    insert(key, change.values[kBusinessKeyColumn], !change.values[kHashColumn].is_blank());
  };
  if (merged_into.is_blank()) return insert_row();
  if (key.is_blank()) throw Error("a row with merged_into needs its key; give it, or use supernatural_key_merge");
  // An INSERT of one row has no journal of its own, so all that can be refused comes before the first write.
  const OwnedValue own = type_.read(key);
  const OwnedValue into = type_.read(merged_into);
  keys_.catch_up();
  survivors_.refuse_cycle(own.get(), into.get());
  insert_row();
  const Busy busy(*this);
  brought_merges_ = true;
  survivors_.merge(own.get(), into.get());
}

void KeyStore::bring_in_erased(Value key) {
  const Busy busy(*this);
  chosen_ = type_.read(key);
  key = chosen_.get();
  refuse_unknown_key(key);
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    keys_.catch_up();
    if (const std::optional<KeyTables::Holders> holders = tables_.holders(key)) {
      if (holders->erased) return;
      throw Error("the key " + describe(key) +
                  " has a business key here, and none in the row; leave that row out, "
                  "or erase the key with supernatural_key_erase");
    }
    tables_.migrate();
    if (type_.kind == KeyType::Kind::kDatabaseUnique) sequence_.advance_to(key.integer());
    if (keys_.append_erased(key)) return;
  }
  give_up();
}

void KeyStore::insert(Value key, Value business_key, bool has_hash) {
  if (business_key.is_blank() && !key.is_blank() && !has_hash) return bring_in_erased(key);
  if (!inserted_.read(business_key)) {
    throw Error("business_key " + describe(business_key) +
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
    tie(key, inserted_, has_hash ? Sharing::kWithinStatement : Sharing::kNever);
  }
}

void KeyStore::on_transaction(TransactionEvent event, int savepoint) {
  if (!busy_) statement_start_.reset();
  if (event == TransactionEvent::kCommit || event == TransactionEvent::kRollback) brought_merges_ = false;
  if (event != TransactionEvent::kSync && event != TransactionEvent::kRelease)
    return keys_.on_transaction(event, savepoint);
  if (gone_ || busy_) return;
  const Busy busy(*this);
  try {
    if (brought_merges_ && event == TransactionEvent::kSync) require_survivors(tables_);
    keys_.on_transaction(event, savepoint);
  } catch (const sqlite::Failure& failure) {
    // The store may have been renamed or dropped through a later definition. Its rows are whole without the index.
    if (!failure.is_about_sql()) throw;
  }
}

std::string KeyStore::verify() {
  const Busy busy(*this);
  return damage_found_by([&] { audit_key_store(tables_, keys_, rules_, type_, sequence_); });
}

Module key_store_module() {
  using enum Companion::Kind;
  return {.name = kKeyStoreModule,
          .help = "Keeps a durable key for each business key",
          .options = key_store_options(),
          .table = define<KeyStore>,
          .stores = true,
          .companions = {{kTable, StoredFormat::kSuffix},
                         {kTable, KeyTables::kKeys},
                         {kTable, KeyTables::kIndex},
                         {kTable, KeyTables::kMerges}}};
}

}  // namespace almanac
