// An encoding gives each value of a chunk an integer, its code. The chunk packs the codes, and keeps aside the NULLs
// and the few values that have none. A new encoding is a file, and a line in chunk.cpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chunks/packed_integers.h"
#include "values/arena.h"
#include "vector/vector.h"

namespace almanac {

inline constexpr std::size_t kMostChunkRows = 65'536;

struct CodedValues {
  std::string parameters;  // what it takes to turn the codes back
  std::vector<std::int64_t> codes;
  std::vector<std::int64_t> nulls = {};       // 1 or 0 for each row, or empty
  std::vector<std::int64_t> exceptions = {};  // the rows of the values that have no code
};

// A batch with an exception is slow to read.
inline std::size_t most_exceptions(Row values) { return values.size() / 32; }

inline bool are_decimals(NumberBounds codes) { return codes.least > -kDecimalLimit && codes.greatest < kDecimalLimit; }

// Calls code_of(value, code) for each value but NULL. Nothing if that fails for too many.
template <class CodeOf>
std::optional<CodedValues> code_each(Row values, const CodeOf& code_of) {
  CodedValues coded;
  coded.codes.reserve(values.size());
  // A row with no code repeats a neighbour's, so that it widens no frame.
  std::int64_t latest = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::int64_t code = 0; values[row].is_null()) {
      coded.nulls.resize(values.size());
      coded.nulls[row] = 1;
    } else if (code_of(values[row], code)) {
      latest = code;
      coded.codes.resize(row, code);
      coded.codes.push_back(code);
    } else {
      coded.exceptions.push_back(static_cast<std::int64_t>(row));
      if (coded.exceptions.size() > most_exceptions(values)) return std::nullopt;
    }
    if (!coded.codes.empty() && coded.codes.size() == row) coded.codes.push_back(latest);
  }
  coded.codes.resize(values.size());
  return coded;
}

// Some rows of a chunk: those of a stretch, or a choice among them.
struct ChunkRows {
  std::size_t first;
  std::size_t count;
  std::optional<SelectionVector> chosen = {};  // counted from `first`

  std::size_t size() const { return chosen ? chosen->size() : count; }
};

// The codes of such rows.
class CodeStretch {
 public:
  // `nulls` is null where no row is NULL. Unless the bounds are `proven`, each code is tested.
  CodeStretch(const PackedIntegers& codes, const PackedIntegers* nulls, ChunkRows rows, NumberBounds bounds,
              bool proven)
      : codes_(codes), nulls_(nulls), rows_(rows), bounds_(bounds), proven_(proven) {}

  std::size_t size() const { return rows_.size(); }
  NumberBounds bounds() const { return bounds_; }

  // All three throw MalformedBytes if a code is out of bounds. The second needs bounds between 0 and INT32_MAX.
  void unpack(std::span<std::int64_t> out) const { unpack(0, out); }
  void unpack(std::span<Code> out) const;
  // Sets each of `out` to convert(code).
  template <class T, class Convert>
  void unpack(std::span<T> out, const Convert& convert) const {
    in_pieces([&](std::size_t at, std::span<std::int64_t> piece) {
      unpack(at, piece);
      std::ranges::transform(piece, &out[at], convert);
    });
  }

  // Sets to `null` each of `out` whose row is NULL.
  template <class T>
  void mark_nulls(std::span<T> out, T null) const {
    if (nulls_ == nullptr) return;
    in_pieces([&](std::size_t at, std::span<std::int64_t> piece) {
      read(*nulls_, at, piece);
      for (std::size_t i = 0; i < piece.size(); ++i) out[at + i] = piece[i] != 0 ? null : out[at + i];
    });
  }
  // For a vector of numbers or reals.
  void mark_nulls(Vector& out) const {
    if (nulls_ != nullptr) mark_nulls(out.make_types(), Type::kNull);
  }

 private:
  void unpack(std::size_t at, std::span<std::int64_t> out) const;

  template <class T>
  void read(const PackedIntegers& packed, std::size_t at, std::span<T> out) const {
    rows_.chosen ? packed.gather(rows_.first, rows_.chosen->subspan(at, out.size()), out)
                 : packed.unpack(rows_.first + at, out);
  }

  template <class Visit>
  void in_pieces(const Visit& visit) const {
    std::array<std::int64_t, 512> piece;
    for (std::size_t at = 0; at < size(); at += piece.size())
      visit(at, std::span(piece).first(std::min(piece.size(), size() - at)));
  }

  const PackedIntegers& codes_;
  const PackedIntegers* nulls_;
  ChunkRows rows_;
  NumberBounds bounds_;
  bool proven_;
};

// One thread's memory for decoding.
struct DecodingSpace {
  Arena bytes;  // of the values that are decoded; the rest is scratch
  std::vector<Code> codes;
  Vector vector;
};

// The parameters of an encoding.
using CodebookBytes = std::shared_ptr<const std::string>;

// Turns codes back into values, on any number of threads. Chunks with the same encoding and parameters may share one.
class Codebook {
 public:
  virtual ~Codebook() = default;
  // Do all these codes stand for something?
  virtual bool covers(NumberBounds codes) const = 0;
  // Precondition: it covers them. Throws MalformedBytes.
  virtual void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& space) const = 0;
};

struct Encoding {
  // Nothing where it does not suit the values. It may also give up once it sees that it needs more bytes than
  // `to_beat`.
  std::optional<CodedValues> (*encode)(Row values, std::size_t to_beat);
  // Throws MalformedBytes.
  std::unique_ptr<Codebook> (*open)(const CodebookBytes& parameters);
};

template <class Book>
std::unique_ptr<Codebook> open_codebook(const CodebookBytes& parameters) {
  return std::make_unique<Book>(parameters);
}

extern const Encoding kIntegerEncoding;
extern const Encoding kDecimalEncoding;
extern const Encoding kRealEncoding;
extern const Encoding kNumeralEncoding;
extern const Encoding kTimeEncoding;
extern const Encoding kSerialEncoding;
extern const Encoding kDictionaryEncoding;
extern const Encoding kPlainEncoding;

}  // namespace almanac
