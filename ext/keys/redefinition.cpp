#include "keys/redefinition.h"

#include <cstdint>
#include <string>
#include <vector>

#include "values/key.h"
#include "values/text.h"

namespace almanac {
namespace {

void require_keys_fit(KeyTables& tables, const KeyStoreDefinition& after) {
  tables.visit_range(0, tables.last_id(), [&](const KeyRow& row) {
    if (!after.type.admits(row.key)) {
      throw Error("the key " + describe(row.key) + " does not fit data_type " + after.type.integers.describe() +
                  "; choose one with room for it");
    }
    if (compare(row.key, after.unknown_key) == 0)
      throw Error("unknown_key " + describe(row.key) + " is a key that it has; choose another");
  });
}

// What the store has lost of its business keys, it cannot tell apart again.
void refuse_finer_rules(KeyRules before, KeyRules after) {
  const char* option = before.trim && !after.trim ? "trim" : nullptr;
  if (before.ignore_case && !after.ignore_case) option = "ignore_case";
  if (option == nullptr) return;
  throw Error("without " + std::string(option) + ", other spellings of its business keys would get new keys; keep " +
              option + "=true");
}

void apply_rules(KeyTables& tables, KeyRules before, KeyRules after) {
  std::vector<std::string> options;
  if (after.trim != before.trim) options.emplace_back("trim");
  if (after.ignore_case != before.ignore_case) options.emplace_back("ignore_case");
  BusinessKey business_key(after);
  KeyTable seen;
  for (std::int64_t id = 1, last = tables.last_id(); id <= last; ++id) {
    OwnedValue json;
    tables.visit_range(id - 1, id,
                       [&](const KeyRow& row) { json.assign(row.is_erased() ? Value{} : row.business_key); });
    if (json.get().is_null()) continue;
    if (!business_key.read(json.get())) throw Damaged(tables.name_of(id) + " has an unreadable business key");
    if (business_key.is_blank())
      throw Error("under require_all_fields the business key " + describe(json.get()) +
                  " would lose its key; leave that option out, or erase the key");
    if (!options.empty() && !seen.insert(business_key.identity()).is_new) {
      throw Error("under " + join(options, " and ") + " the business key " + describe(json.get()) +
                  " would be the same as an earlier one; leave that option out, or erase one of their keys");
    }
    tables.rehash(id, business_key.hash());
  }
  tables.rebuild_index();
}

}  // namespace

void adapt_key_tables(KeyTables& tables, SharedSequence& sequence, const KeyStoreDefinition& before,
                      const KeyStoreDefinition& after) {
  tables.check();
  if (after.type.kind == KeyType::Kind::kDatabaseUnique) sequence.create();
  if (tables.last_id() == 0) return tables.create_again(after.type.is_guid());
  if (before.type.is_guid() != after.type.is_guid())
    throw Error("its keys are " + std::string(before.type.is_guid() ? "UUIDs" : "integers") +
                ", which another key_type would alter; keep it as it is");
  if (after.type.kind == KeyType::Kind::kDatabaseUnique && before.type.kind != after.type.kind)
    throw Error("under key_type=database_unique its keys could be those of another store; keep key_type as it is");
  require_keys_fit(tables, after);
  if (before.type.kind != after.type.kind || before.type.first != after.type.first ||
      before.type.increment != after.type.increment) {
    tables.disown_keys();
  }
  if (before.rules == after.rules) return;
  refuse_finer_rules(before.rules, after.rules);
  apply_rules(tables, before.rules, after.rules);
}

}  // namespace almanac
