#include "values/key.h"

#include <tsl/robin_set.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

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
  std::size_t operator()(std::string_view key) const { return XXH3_64bits(key.data(), key.size()); }
  std::size_t operator()(KeptKey key) const { return (*this)(key.bytes()); }
};

struct KeyEquality {
  using is_transparent = void;
  bool operator()(KeptKey a, std::string_view b) const { return a.bytes() == b; }
  bool operator()(KeptKey a, KeptKey b) const { return a.bytes() == b.bytes(); }
};

}  // namespace

void KeyBuilder::add_each(Row row, std::span<const Collation> collations) {
  for (std::size_t i = 0; i < row.size(); ++i) add(row[i], collations[i]);
}

void KeyBuilder::add_folded(Value value, Collation collation) {
  if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole)) value = Value::of_integer(whole);
  if (collation == Collation::kRTrim && value.is_text()) {
    value = Value::of_text(value.bytes().substr(0, value.bytes().find_last_not_of(' ') + 1));
  }
  append(value);
  if (collation == Collation::kNoCase && value.is_text()) {
    for (char& c : std::span(buffer_).first(size_).last(value.bytes().size())) c = to_lower(c);
  }
}

struct KeyTable::Table {
  tsl::robin_set<KeptKey, KeyHash, KeyEquality, std::allocator<KeptKey>, /*StoreHash=*/true> set;
  std::vector<KeptKey> keys;
  Arena arena;
  std::vector<std::size_t> hashes;  // for insert_all
};

KeyTable::KeyTable() : table_(std::make_unique<Table>()) {}
KeyTable::KeyTable(KeyTable&&) noexcept = default;
KeyTable& KeyTable::operator=(KeyTable&&) noexcept = default;
KeyTable::~KeyTable() = default;

KeyTable::Entry KeyTable::insert(std::string_view key) {
  if (const std::optional<std::uint32_t> id = find(key)) return {*id, false};
  if (size() == UINT32_MAX - 1) throw Error("more than the limit of 4 billion groups in memory; filter the input");
  const std::array<std::uint32_t, 2> header{size(), static_cast<std::uint32_t>(key.size())};
  char* start = table_->arena.allocate(KeptKey::kHeader + key.size());
  std::memcpy(start, header.data(), KeptKey::kHeader);
  key.copy(start + KeptKey::kHeader, key.size());
  table_->keys.push_back({start});
  table_->set.insert(KeptKey{start});
  return {header[0], true};
}

// Hashing has a loop of its own, so that the look-ups lie close enough together for the processor to start many at
// once.
void KeyTable::insert_all(std::string_view keys, std::span<const std::size_t> ends, std::span<std::uint32_t> ids) {
  const auto nth = [&](std::size_t i) {
    const std::size_t start = i == 0 ? 0 : ends[i - 1];
    return std::string_view(keys.data() + start, ends[i] - start);
  };
  std::vector<std::size_t>& hashes = table_->hashes;
  hashes.resize(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) hashes[i] = KeyHash{}(nth(i));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto found = table_->set.find(nth(i), hashes[i]);
    ids[i] = found != table_->set.end() ? found->id() : insert(nth(i)).id;
  }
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

KeyTable::Entry Groups::insert(Row row) {
  key_.clear();
  key_.add_row(row, collations_);
  const KeyTable::Entry entry = table_.insert(key_.bytes());
  if (entry.is_new) spellings_.add(row.first(width()));
  return entry;
}

void Groups::insert_all(const Batch& batch, std::span<std::uint32_t> ids) {
  std::vector<Value> dimensions(width());
  for (std::size_t row = 0; row < batch.size(); ++row) {
    batch.get(row, dimensions);
    stage(dimensions);
  }
  insert_staged(ids);
}

void Groups::stage_spelling(Row row) {
  respelled_.push_back(staged_ends_.size());
  staged_spellings_.add(row.first(width()));
}

void Groups::insert_staged(std::span<std::uint32_t> ids) {
  table_.insert_all(staged_keys_.bytes(), staged_ends_, ids);
  std::vector<Value> spelling(width());
  for (std::size_t row = 0; size() < table_.size(); ++row) {
    if (ids[row] != size()) continue;
    const auto respelled = std::ranges::lower_bound(respelled_, row);
    if (respelled != respelled_.end() && *respelled == row) {
      staged_spellings_.get(static_cast<std::uint32_t>(respelled - respelled_.begin()), spelling);
    } else {
      const char* packed = table_.key(ids[row]).data();
      for (Value& value : spelling) value = packing::unpack(packed);
    }
    spellings_.add(spelling);
  }
  staged_keys_.clear();
  staged_ends_.clear();
  respelled_.clear();
  staged_spellings_.clear();
}

}  // namespace almanac
