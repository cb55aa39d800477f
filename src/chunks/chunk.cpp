#include "chunks/chunk.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <utility>

namespace almanac {
namespace {

struct NumberedEncoding {
  std::int64_t number;  // it is stored
  const Encoding* encoding;
};

// In the order in which they are tried, which has the costly ones last. The very last takes any values.
constexpr std::array<NumberedEncoding, 8> kEncodings{{{0, &kIntegerEncoding},
                                                      {1, &kDecimalEncoding},
                                                      {2, &kRealEncoding},
                                                      {3, &kNumeralEncoding},
                                                      {4, &kTimeEncoding},
                                                      {7, &kSerialEncoding},
                                                      {5, &kDictionaryEncoding},
                                                      {6, &kPlainEncoding}}};

std::string chunk_of(std::int64_t encoding, const CodedValues& coded, Row values) {
  std::string bytes;
  Serializer out(bytes);
  const auto [least, greatest] = std::ranges::minmax(coded.codes);
  out.integer(encoding).bytes(coded.parameters).integer(least).integer(greatest);
  pack_integers(coded.codes, out);
  out.integer(coded.nulls.empty() ? 0 : 1);
  if (!coded.nulls.empty()) pack_integers(coded.nulls, out);
  out.integer(std::ssize(coded.exceptions));
  for (const std::int64_t row : coded.exceptions) out.integer(row).value(values[static_cast<std::size_t>(row)]);
  return bytes;
}

}  // namespace

std::string encode_chunk(Row values) {
  assert(!values.empty() && values.size() <= kMostChunkRows);
  std::string smallest;
  for (const auto& [number, encoding] : kEncodings) {
    const std::size_t to_beat = smallest.empty() ? SIZE_MAX : smallest.size();
    const std::optional<CodedValues> coded = encoding->encode(values, to_beat);
    if (!coded) continue;
    if (std::string bytes = chunk_of(number, *coded, values); bytes.size() < to_beat) smallest = std::move(bytes);
  }
  return smallest;
}

Chunk::Chunk(std::string bytes, std::size_t rows) : own_bytes_(std::move(bytes)) {
  LatestCodebook none;
  open(own_bytes_, rows, none);
}

void Chunk::open(std::string_view bytes, std::size_t rows, LatestCodebook& latest) {
  assert(rows <= kMostChunkRows);
  Deserializer in(bytes);
  const std::int64_t encoding = in.integer(0, std::ssize(kEncodings) - 1);
  const std::string_view parameters = in.bytes();
  if (latest.encoding != encoding || *latest.parameters != parameters) {
    const auto copy = std::make_shared<const std::string>(parameters);
    latest = {encoding, copy, std::ranges::find(kEncodings, encoding, &NumberedEncoding::number)->encoding->open(copy)};
  }
  codebook_ = latest.codebook;
  bounds_.least = in.integer();
  bounds_.greatest = in.integer(bounds_.least, INT64_MAX);
  codes_ = PackedIntegers(in, rows);
  if (in.integer(0, 1) != 0) nulls_.emplace(in, rows);
  read_exceptions(in, rows);
  if (!in.at_end() || !codebook_->covers(bounds_)) throw MalformedBytes();
}

void Chunk::read_exceptions(Deserializer& in, std::size_t rows) {
  std::int64_t row = -1;
  for (std::int64_t left = in.count(); left > 0; --left) {
    row = in.integer(row + 1, static_cast<std::int64_t>(rows) - 1);
    exception_rows_.push_back(static_cast<std::size_t>(row));
    exceptions_.push_back(in.value());
  }
}

std::size_t Chunk::first_exception_from(std::size_t row) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(exception_rows_, row) - exception_rows_.begin());
}

bool Chunk::has_exceptions(ChunkRows rows) const {
  return first_exception_from(rows.first) != first_exception_from(rows.first + rows.count);
}

// Where the frames can hold no code that stands for nothing, they vouch for their own bounds, and no code is tested.
void Chunk::decode(ChunkRows rows, Vector& out, DecodingSpace& space) const {
  const bool is_empty = rows.count == 0;
  const NumberBounds reach = is_empty ? bounds_ : codes_.reach(rows.first, rows.count);
  const bool proven = codebook_->covers(reach);
  const bool has_nulls = nulls_ && !is_empty && nulls_->reach(rows.first, rows.count).greatest != 0;
  codebook_->decode({codes_, has_nulls ? &*nulls_ : nullptr, rows, proven ? reach : bounds_, proven}, out, space);
}

void Chunk::read(std::size_t first, std::size_t count, Vector& out, DecodingSpace& space) const {
  has_exceptions({first, count}) ? read_values(first, out.make_tagged(count), space)
                                 : decode({first, count}, out, space);
}

void Chunk::gather(std::size_t first, std::size_t count, SelectionVector rows, Vector& out,
                   DecodingSpace& space) const {
  const ChunkRows chosen{first, count, rows};
  const auto is_exception = [&](std::uint32_t row) { return has_exceptions({first + row, 1}); };
  if (!has_exceptions(chosen) || std::ranges::none_of(rows, is_exception)) return decode(chosen, out, space);
  const std::span<Value> values = out.make_tagged(rows.size());
  decode_values(chosen, values, space);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_exception(rows[i])) values[i] = exceptions_[first_exception_from(first + rows[i])];
  }
}

void Chunk::read_integers(std::size_t count, Vector& out) const {
  DecodingSpace space;
  read(0, count, out, space);
  if (out.kind() == Vector::Kind::kIntegers) return;
  std::vector<Value> values(count);
  read_values(0, values, space);
  if (!std::ranges::all_of(values, &Value::is_integer)) throw MalformedBytes();
  std::ranges::transform(values, out.make_integers(count).begin(), &Value::integer);
}

void Chunk::decode_values(ChunkRows rows, std::span<Value> out, DecodingSpace& space) const {
  decode(rows, space.vector, space);
  const bool must_keep = space.vector.has_numbers();  // the text that a number stands for is the vector's own
  std::ranges::transform(space.vector.values(), out.begin(),
                         [&](Value value) { return must_keep ? space.bytes.keep(value) : value; });
}

void Chunk::read_values(std::size_t first, std::span<Value> out, DecodingSpace& space) const {
  decode_values({first, out.size()}, out, space);
  for (std::size_t i = first_exception_from(first), end = first_exception_from(first + out.size()); i < end; ++i)
    out[exception_rows_[i] - first] = exceptions_[i];
}

}  // namespace almanac
