#include "keys/audit.h"

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "keys/merges.h"

namespace almanac {
namespace {

// Is `key` one that the sequence gives, and later than `previous`?
bool follows_in_sequence(const KeyType& type, std::optional<std::int64_t> previous, std::int64_t key) {
  const auto from = static_cast<std::uint64_t>(previous.value_or(type.first));
  const auto to = static_cast<std::uint64_t>(key);
  const auto step = static_cast<std::uint64_t>(type.increment);
  const bool rising = type.increment > 0;
  if (from == to) return !previous;
  if (rising != (key > previous.value_or(type.first))) return false;
  return (rising ? (to - from) % step : (from - to) % (0 - step)) == 0;
}

void audit_rows(KeyTables& tables, const CachedKeys& keys, BusinessKey& business_key, const KeyType& type,
                std::int64_t greatest_key) {
  std::size_t width = 0;
  std::optional<std::int64_t> last_made;
  tables.visit_range(0, tables.last_id(), [&](const KeyRow& row) {
    const auto require = [&](bool sound, const char* problem) {
      if (!sound) throw Damaged(tables.name_of(row.id) + problem);
    };
    if (row.is_erased()) {
      require(type.admits(row.key), " has a key of the wrong type");
    } else {
      keys.read(row, business_key);
      if (width == 0) width = business_key.width();
      require(business_key.width() == width, " has another number of fields than the first");
    }
    if (row.alias != 0) {
      const std::optional<KeyTables::Holders> holders = tables.holders(row.key);
      require(!row.made && holders && holders->first_id < row.id, " is an alias of no key");
    }
    if (type.is_guid()) return;
    require(row.key.integer() <= greatest_key, " has a key that almanac_key_sequence has yet to give");
    if (!row.made) return;
    require(follows_in_sequence(type, last_made, row.key.integer()), " has a key out of sequence");
    last_made = row.key.integer();
  });
}

void audit_repeats(KeyTables& tables, BusinessKey& business_key) {
  OwnedValue hash;
  std::set<std::string> under_hash;
  tables.visit_by_hash([&](const KeyRow& row) {
    if (row.id < 1) throw Damaged(tables.name_of(row.id) + " lies before the first");
    if (compare(row.hash, hash.get()) != 0) under_hash.clear();
    hash.assign(row.hash);
    business_key.read(row.business_key);
    if (!under_hash.emplace(business_key.identity()).second) {
      throw Damaged("the business key " + describe(row.business_key) + " is stored twice");
    }
  });
}

}  // namespace

void audit_key_store(KeyTables& tables, const CachedKeys& keys, KeyRules rules, const KeyType& type,
                     SharedSequence& sequence) {
  tables.check();
  BusinessKey business_key(rules);
  audit_rows(tables, keys, business_key, type,
             type.kind == KeyType::Kind::kDatabaseUnique ? sequence.last() : INT64_MAX);
  audit_repeats(tables, business_key);
  audit_merges(tables);
  if (const std::int64_t indexed = tables.indexed(); !tables.index_covers(indexed)) {
    throw Damaged("the index does not match the first " + std::to_string(indexed) + " rows");
  }
}

}  // namespace almanac
