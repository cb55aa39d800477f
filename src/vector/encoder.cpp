#include "vector/encoder.h"

#include <tsl/robin_set.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "vector/narrowing.h"
#include "vector/value_memo.h"

namespace almanac {
namespace {

// A dictionary this large is left for a new one, so that memory does not grow with the input.
constexpr std::size_t kMostEntries = 32768;
constexpr std::size_t kMostEntryBytes = 2 << 20;
constexpr std::size_t kFewestEncodedRows = 32;
constexpr int kMostMisses = 8;

// All of a number or of a short text, in a form that compares at once. Of a longer text, its hash and its address.
struct EntryKey {
  static constexpr std::size_t kLongest = 16;
  static constexpr std::size_t kLongestCounted = 4 * kMostEntryBytes;  // no entry is so long

  std::uint64_t head = 0;
  union {
    std::uint64_t tail = 0;
    const char* bytes;
  };
  std::uint32_t size_and_type;
  Code code = 0;

  // Four words that overlap hold any text of 4 to 16 bytes, with no branch on its size.
  [[gnu::always_inline]] explicit EntryKey(Value value)
      : size_and_type(static_cast<std::uint32_t>(std::min(value.size(), kLongestCounted) * 8) |
                      static_cast<std::uint32_t>(value.type())) {
    const std::size_t size = value.size();
    if (size >= 4 && size <= kLongest) [[likely]] {
      const auto word = [text = value.bytes().data()](std::size_t at) {
        std::uint32_t part = 0;
        std::memcpy(&part, text + at, sizeof part);
        return std::uint64_t{part};
      };
      const std::size_t step = size / 8 * 4;
      head = word(0) << 32 | word(step);
      tail = word(size - 4) << 32 | word(size - 4 - step);
    } else if (size > kLongest) {
      head = XXH3_64bits(value.bytes().data(), size);
      bytes = value.bytes().data();
    } else if (size > 0) {
      const auto byte = [&](std::size_t at) { return std::uint64_t{static_cast<unsigned char>(value.bytes()[at])}; };
      head = byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16;
    } else if (value.is_number()) {
      head = value.is_real() ? std::bit_cast<std::uint64_t>(value.real()) : static_cast<std::uint64_t>(value.integer());
    }
  }

  std::size_t size() const { return size_and_type / 8; }
  bool operator==(const EntryKey& other) const {
    if (head != other.head || size_and_type != other.size_and_type) return false;
    return size() <= kLongest ? tail == other.tail : std::memcmp(bytes, other.bytes, size()) == 0;
  }
};

// The set looks at the low bits only, so the high half of a product is folded into them.
struct EntryKeyHash {
  std::size_t operator()(const EntryKey& key) const {
    const std::uint64_t tail = key.size() <= EntryKey::kLongest ? key.tail : 0;
    __extension__ const auto product = static_cast<unsigned __int128>(key.head ^ 0x9e3779b97f4a7c15) *
                                       ((tail + key.size_and_type) ^ 0xd6e8feb86659fd93);
    return static_cast<std::size_t>(product >> 64) ^ static_cast<std::size_t>(product);
  }
};

}  // namespace

struct DictionaryEncoder::KnownEntries {
  std::shared_ptr<Dictionary> dictionary = std::make_shared<Dictionary>();
  std::size_t rows = 0;
  std::size_t bytes = 0;

  tsl::robin_set<EntryKey, EntryKeyHash> keys;
  ValueMemo codes;  // of numbers
  std::vector<std::uint32_t> all_rows;

  // Among n rows of d values, about n² / 2d repeat an earlier one. Rows in order repeat more.
  bool is_promising() const {
    const auto n = static_cast<double>(rows);
    return n - dictionary->size() + 4 >= std::min(n * n / (2 * kMostEntries), n / 3);
  }
  bool is_full() const { return dictionary->size() >= kMostEntries || bytes >= kMostEntryBytes; }
  bool has_paid() const { return rows >= 4 * std::size_t{dictionary->size()}; }
};

DictionaryEncoder::DictionaryEncoder() = default;
DictionaryEncoder::DictionaryEncoder(DictionaryEncoder&&) noexcept = default;
DictionaryEncoder& DictionaryEncoder::operator=(DictionaryEncoder&&) noexcept = default;
DictionaryEncoder::~DictionaryEncoder() = default;

const Vector* DictionaryEncoder::encode(const Vector& in, Vector& out) {
  if (in.kind() == Vector::Kind::kCodes) return &in;
  if (known_ && (known_->is_full() || !known_->is_promising())) {
    has_given_up_ = !known_->has_paid();
    known_.reset();
  }
  if (has_given_up_) return nullptr;
  if (!known_) known_ = std::make_unique<KnownEntries>();
  const std::span<Code> codes = out.make_codes(in.size(), {});
  if (in.has_numbers()) {
    encode_numbers(in, codes);
  } else if (!encode_values(in.values(), codes)) {
    has_given_up_ = true;
    known_.reset();
    return nullptr;
  }
  known_->rows += in.size();
  out.set_dictionary({known_->dictionary});
  return &out;
}

// False if the first values do not repeat at all, or the new ones are too large to copy.
bool DictionaryEncoder::encode_values(Row values, std::span<Code> codes) {
  constexpr std::size_t kRowsToRepeatIn = 768;
  KnownEntries& known = *known_;
  for (std::size_t row = 0; row < values.size(); ++row) {
    EntryKey key(values[row]);
    if (const auto found = known.keys.find(key); found != known.keys.end()) [[likely]] {
      codes[row] = found->code;
      continue;
    }
    known.bytes += values[row].size();
    const bool are_all_distinct = known.dictionary->size() == known.rows + row;
    if (known.bytes > 2 * kMostEntryBytes || (are_all_distinct && known.rows + row >= kRowsToRepeatIn)) return false;
    codes[row] = known.dictionary->add(values[row]);
    key.code = codes[row];
    if (key.size() > EntryKey::kLongest) key.bytes = known.dictionary->entries().back().bytes().data();
    // A small table is kept nearly empty, since the processor cannot foresee which keys are not in their first place.
    if (known.keys.size() < 64 && known.keys.size() * 8 >= known.keys.bucket_count())
      known.keys.rehash(16 * known.keys.size() + 128);
    known.keys.insert(key);
  }
  return true;
}

void DictionaryEncoder::encode_numbers(const Vector& in, std::span<Code> codes) {
  KnownEntries& known = *known_;
  select_all(in.size(), known.all_rows);
  known.codes.look_up(in, known.all_rows, codes, [&](Row values, std::span<Code> added) {
    std::ranges::transform(values, added.begin(), [&](Value value) { return known.dictionary->add(value); });
  });
}

bool BatchEncoder::ColumnEncoder::narrow_ids(Row values, Vector& out) {
  if (ids && narrow_serials(values, *ids, out)) return true;
  if (misses > kMostMisses) return false;
  ids = SerialShape::guess(values);
  if (ids && narrow_serials(values, *ids, out)) return true;
  ++misses;
  return false;
}

// Timestamps and amounts seldom repeat, whereas dates do.
void BatchEncoder::encode(const Batch& in, Batch& out) {
  columns_.resize(in.width());
  out.resize(in.size());
  for (std::size_t i = 0; i < in.width(); ++i) {
    const Vector& column = in.vector(i);
    Vector& typed = out.vector_to_fill(i);
    if (column.kind() != Vector::Kind::kTagged || in.size() < kFewestEncodedRows) {
      typed.borrow(column);
      continue;
    }
    const Row values = column.values();
    const bool may_be_timestamps = values[0].size() > TimeShape{}.text_size();
    const bool is_typed = (!values[0].has_bytes() && narrow_numbers(values, typed)) ||
                          (may_be_timestamps && narrow_times(values, typed)) || narrow_numerals(values, typed) ||
                          columns_[i].dictionary.encode(column, typed) != nullptr || narrow_times(values, typed) ||
                          columns_[i].narrow_ids(values, typed);
    if (is_typed) {
      typed.set_values(values);
    } else {
      typed.borrow(values);
    }
  }
}

}  // namespace almanac
