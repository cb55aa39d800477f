#include "pages/record_decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cmath>
#include <utility>

namespace almanac {
namespace {

// A record is a header with a serial type for each field, and then the fields.
enum SerialType : std::uint8_t {
  kNullField = 0,
  kRealField = 7,
  kZeroField = 8,
  kReservedField = 10,
  kBytesField = 12
};
constexpr std::array<std::uint8_t, kBytesField> kFixedSizes{0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0};

std::uint64_t size_of(std::uint64_t type) {
  return type >= kBytesField ? (type - kBytesField) / 2 : kFixedSizes[static_cast<std::size_t>(type)];
}

Value number_field(std::uint64_t type, const std::uint8_t* in, bool is_real) {
  if (type == kNullField) return {};
  const std::uint64_t word = big_endian<8>(in);
  if (type == kRealField) {
    const auto real = std::bit_cast<double>(word);
    return std::isnan(real) ? Value{} : Value::of_real(real);
  }
  const std::int64_t integer =
      type >= kZeroField ? static_cast<std::int64_t>(type - kZeroField)
                         : static_cast<std::int64_t>(word) >> (64 - 8 * kFixedSizes[static_cast<std::size_t>(type)]);
  return is_real ? Value::of_real(static_cast<double>(integer)) : Value::of_integer(integer);
}

}  // namespace

// The columns of a batch, by the fields that fill them. Of two for one field, the second is copied afterwards.
class RecordDecoder::Output {
 public:
  struct Target {
    Value* column = nullptr;
    bool is_real = false;
    bool has_default = false;
  };

  Output(const std::vector<StoredField>& fields, Batch& batch) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const StoredField& field = fields[i];
      if (field.position != StoredField::kRowid && field.position >= by_field.size())
        by_field.resize(field.position + 1);
      Target& target = field.position == StoredField::kRowid ? rowid : by_field[field.position];
      const std::span<Value> column = batch.vector_to_fill(i).make_tagged(batch.size());
      if (target.column != nullptr) copies.emplace_back(target.column, column);
      if (target.column == nullptr) target = {column.data(), field.is_real, field.has_default};
    }
  }

  std::vector<Target> by_field;  // up to the last that is wanted
  Target rowid;
  std::vector<std::pair<const Value*, std::span<Value>>> copies;
};

RecordDecoder::RecordDecoder(std::vector<StoredField> fields) : fields_(std::move(fields)) {}

inline bool RecordDecoder::decode_record(const TablePage& page, const std::uint8_t* cell, std::size_t row,
                                         Output& out) {
  const std::uint64_t size = take_varint(cell);
  const auto rowid = static_cast<std::int64_t>(take_varint(cell));
  if (out.rowid.column != nullptr) out.rowid.column[row] = Value::of_integer(rowid);
  const std::size_t local = page.local_bytes(size);
  if (page.end() - cell < static_cast<std::ptrdiff_t>(local)) throw DamagedPage();
  // What does not fit on the leaf is either on an overflow page or nowhere.
  const auto is_elsewhere = [&] { return local < size ? false : throw DamagedPage(); };

  const std::uint8_t* types = cell;
  std::uint64_t offset = take_varint(types);
  if (offset > local) return is_elsewhere();
  const std::uint8_t* const types_end = cell + offset;
  for (const Output::Target& target : out.by_field) {
    if (types >= types_end) [[unlikely]] {
      if (target.has_default) return false;
      if (target.column != nullptr) target.column[row] = {};
      continue;
    }
    const std::uint64_t type = take_varint(types);
    const std::uint64_t length = size_of(type);
    if (length > local - offset) return is_elsewhere();
    const std::uint8_t* const in = cell + offset;
    offset += length;
    if (target.column == nullptr) continue;
    if (type >= kBytesField) {
      const std::string_view bytes(reinterpret_cast<const char*>(in), static_cast<std::size_t>(length));
      target.column[row] = Value::of_bytes(type % 2 == 0 ? Type::kBlob : Type::kText, bytes);
    } else if (type < kReservedField) {
      target.column[row] = number_field(type, in, target.is_real);
    } else {
      return false;
    }
  }
  if (types > types_end || (types == types_end && offset != size)) throw DamagedPage();
  return true;
}

bool RecordDecoder::decode(const LeafRows& rows, Batch& batch) const {
  assert(batch.width() == fields_.size());
  batch.resize(rows.rows);
  Output out(fields_, batch);
  if (rows.leaves.empty() || rows.bytes() * (out.copies.size() + 1) >= Batch::kMostBytes) return false;
  std::size_t row = 0;
  for (const LeafRows::Cells& leaf : rows.leaves) {
    const TablePage page = leaf.page;
    for (std::size_t cell = leaf.from; cell < leaf.to; ++cell) {
      if (!decode_record(page, page.cell(cell), row++, out)) return false;
    }
  }
  for (const auto& [from, to] : out.copies) std::copy_n(from, to.size(), to.begin());
  return true;
}

}  // namespace almanac
