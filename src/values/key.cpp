#include "values/key.h"

#include <tsl/robin_set.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "values/arena.h"
#include "values/error.h"
#include "values/packing.h"
#include "values/text.h"

namespace almanac {
namespace {

// A key as the table keeps it: its number, its size, then its bytes, so that a match touches one place in memory.
struct KeptKey {
  static constexpr std::size_t kHeader = 8;
  const char* start;

  std::uint32_t field(std::size_t offset) const {
    const char* in = start + offset;
    return packing::take<std::uint32_t>(in);
  }
  std::uint32_t id() const { return field(0); }
  std::string_view bytes() const { return {start + kHeader, field(4)}; }
};

struct KeyHash {
  std::size_t operator()(std::string_view key) const {
    return static_cast<std::size_t>(XXH3_64bits(key.data(), key.size()));
  }
  std::size_t operator()(KeptKey key) const { return (*this)(key.bytes()); }
};

struct KeyEquality {
  using is_transparent = void;
  // Most keys are short, and a few overlapping words cost less than a call of memcmp.
  bool operator()(KeptKey a, std::string_view b) const {
    const std::string_view kept = a.bytes();
    if (kept.size() != b.size() || b.size() < 8 || b.size() > 32) return kept == b;
    const auto difference = [&](std::size_t at) {
      const char* x = kept.data() + std::min(at, b.size() - 8);
      const char* y = b.data() + std::min(at, b.size() - 8);
      return packing::take<std::uint64_t>(x) ^ packing::take<std::uint64_t>(y);
    };
    return (difference(0) | difference(8) | difference(16) | difference(24)) == 0;
  }
  bool operator()(KeptKey a, KeptKey b) const { return a.bytes() == b.bytes(); }
};

// Tells where a set has its buckets, so that they can be fetched ahead.
struct BucketArray {
  const char* start = nullptr;
  std::size_t count = 1;
  std::size_t bucket_size = 0;

  void prefetch(std::size_t hash) const { __builtin_prefetch(start + (hash & (count - 1)) * bucket_size); }
};

template <class T>
struct WatchedAllocator {
  using value_type = T;

  explicit WatchedAllocator(BucketArray* watcher) : latest(watcher) {}
  template <class U>
  WatchedAllocator(const WatchedAllocator<U>& other) : latest(other.latest) {}  // NOLINT(google-explicit-constructor)
  bool operator==(const WatchedAllocator&) const = default;

  T* allocate(std::size_t count) {
    T* buckets = std::allocator<T>().allocate(count);
    *latest = {reinterpret_cast<const char*>(buckets), count, sizeof(T)};
    return buckets;
  }
  void deallocate(T* buckets, std::size_t count) { std::allocator<T>().deallocate(buckets, count); }

  BucketArray* latest;
};

}  // namespace

void KeyBuilder::add_each(Row row, std::span<const Collation> collations) {
  for (std::size_t i = 0; i < row.size(); ++i) add(row[i], collations[i]);
}

void KeyBuilder::add_folded(Value value, Collation collation) {
  if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole)) value = Value::of_integer(whole);
  if (collation == Collation::kRTrim && value.is_text()) value = Value::of_text(rtrim(value.bytes()));
  if (collation == Collation::kLabel && value.is_text()) value = Value::of_text(labels_.fold(value.bytes()));
  append(value);
  if (collation == Collation::kNoCase && value.is_text()) {
    for (char& c : std::span(buffer_).first(size_).last(value.bytes().size())) c = to_lower(c);
  }
}

// Hashing has a loop of its own, so that look-ups lie close enough together for the processor to start many at once.
void KeyList::hash() {
  hashes_.resize(size());
  for (std::size_t i = 0; i < size(); ++i) hashes_[i] = KeyHash{}(key(i));
}

struct KeyTable::Table {
  BucketArray buckets;
  tsl::robin_set<KeptKey, KeyHash, KeyEquality, WatchedAllocator<KeptKey>, /*StoreHash=*/true> set{
      WatchedAllocator<KeptKey>(&buckets)};
  std::vector<KeptKey> keys;
  Arena arena;

  // `if_absent` gives the number of a key that is not there.
  template <class IfAbsent>
  void look_up(const KeyList& wanted, std::span<std::uint32_t> ids, const IfAbsent& if_absent) const {
    constexpr std::size_t kKeysAhead = 16;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      buckets.prefetch(wanted.hash_of(std::min(i + kKeysAhead, ids.size() - 1)));
      const auto found = set.find(wanted.key(i), wanted.hash_of(i));
      ids[i] = found != set.end() ? found->id() : if_absent(wanted.key(i));
    }
  }
};

KeyTable::KeyTable() : table_(std::make_unique<Table>()) {}
KeyTable::KeyTable(KeyTable&&) noexcept = default;
KeyTable& KeyTable::operator=(KeyTable&&) noexcept = default;
KeyTable::~KeyTable() = default;

KeyTable::Entry KeyTable::insert(std::string_view key) {
  if (const std::optional<std::uint32_t> id = find(key)) return {*id, false};
  return {add(key), true};
}

std::uint32_t KeyTable::add(std::string_view key) {
  if (size() == UINT32_MAX - 1) throw Error("more than the limit of 4 billion groups in memory; filter the input");
  const std::array<std::uint32_t, 2> header{size(), static_cast<std::uint32_t>(key.size())};
  char* start = table_->arena.allocate(KeptKey::kHeader + key.size());
  std::memcpy(start, header.data(), KeptKey::kHeader);
  key.copy(start + KeptKey::kHeader, key.size());
  table_->keys.push_back({start});
  table_->set.insert(KeptKey{start});
  return header[0];
}

void KeyTable::insert_all(const KeyList& keys, std::span<std::uint32_t> ids) {
  table_->look_up(keys, ids, [this](std::string_view key) { return add(key); });
}

void KeyTable::find_all(const KeyList& keys, std::span<std::uint32_t> ids) const {
  table_->look_up(keys, ids, [](std::string_view /*key*/) { return kAbsent; });
}

std::optional<std::uint32_t> KeyTable::find(std::string_view key) const {
  const auto found = table_->set.find(key);
  if (found == table_->set.end()) return std::nullopt;
  return found->id();
}

std::string_view KeyTable::key(std::uint32_t id) const { return table_->keys[id].bytes(); }
std::uint32_t KeyTable::size() const { return static_cast<std::uint32_t>(table_->keys.size()); }

void KeyTable::clear() {
  constexpr std::uint32_t kFewKeys = 32;
  if (size() > kFewKeys) table_ = std::make_unique<Table>();
  table_->set.clear();
  table_->keys.clear();
  table_->arena.clear();
}

Value LabelSpellings::first_of(Value label) {
  if (!label.is_text()) return label;
  const KeyTable::Entry entry = folded_.insert(folder_.fold(label.bytes()));
  if (entry.is_new) spellings_.add({&label, 1});
  spellings_.get(entry.id, {&label, 1});
  return label;
}

Groups::Groups(std::vector<Collation> collations) : collations_(std::move(collations)) {
  if (width() > 1 && std::ranges::count(collations_, Collation::kLabel) > 0) labels_.resize(width());
}

void Groups::append(Row row) {
  std::vector<Value> respelled;
  for (std::size_t i = 0; i < labels_.size(); ++i)
    respelled.push_back(collations_[i] == Collation::kLabel ? labels_[i].first_of(row[i]) : row[i]);
  spellings_.add(labels_.empty() ? row : respelled);
}

void Groups::add_missing_keys() {
  std::vector<Value> row(width());
  while (table_.size() < size()) {
    get(table_.size(), row);
    key_.clear();
    key_.add_row(row, collations_);
    table_.insert(key_.bytes());
  }
}

std::uint32_t Groups::number_all(const KeyList& keys, std::span<std::uint32_t> ids) {
  if (table_.size() < size()) add_missing_keys();
  table_.insert_all(keys, ids);
  return table_.size();
}

KeyTable::Entry Groups::insert(Row row) {
  if (table_.size() < size()) add_missing_keys();
  key_.clear();
  key_.add_row(row, collations_);
  const KeyTable::Entry entry = table_.insert(key_.bytes());
  if (entry.is_new) append(row.first(width()));
  return entry;
}

}  // namespace almanac
