// The values of one column in one row group, as bytes that give them back exactly, types and spellings included.
// docs/formats.md has the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chunks/encoding.h"

namespace almanac {

// In the encoding that makes it smallest. Precondition: there are 1 to kMostChunkRows values.
std::string encode_chunk(Row values);

// The codebook of the chunk of a column that was opened last. The next one shares it, if it has the same.
struct LatestCodebook {
  std::int64_t encoding = -1;
  CodebookBytes parameters;
  std::shared_ptr<const Codebook> codebook;
};

// It trusts nothing in its bytes: any call may throw MalformedBytes. Any number of threads may read it.
class Chunk {
 public:
  // Precondition: `rows` is at most kMostChunkRows.
  Chunk(std::string bytes, std::size_t rows);
  // These bytes must outlive it.
  Chunk(std::string_view bytes, std::size_t rows, LatestCodebook& latest) { open(bytes, rows, latest); }
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk() = default;

  // Both give `count`, or out.size(), values from the row `first` on, which point into this chunk and `space`.
  void read(std::size_t first, std::size_t count, Vector& out, DecodingSpace& space) const;
  void read_values(std::size_t first, std::span<Value> out, DecodingSpace& space) const;
  // The chosen rows among those `count`.
  void gather(std::size_t first, std::size_t count, SelectionVector rows, Vector& out, DecodingSpace& space) const;
  // The first `count`, which must all be integers.
  void read_integers(std::size_t count, Vector& out) const;

 private:
  void open(std::string_view bytes, std::size_t rows, LatestCodebook& latest);
  void read_exceptions(Deserializer& in, std::size_t rows);
  void decode(ChunkRows rows, Vector& out, DecodingSpace& space) const;
  void decode_values(ChunkRows rows, std::span<Value> out, DecodingSpace& space) const;
  bool has_exceptions(ChunkRows rows) const;
  // A position in exceptions_.
  std::size_t first_exception_from(std::size_t row) const;

  std::string own_bytes_;
  std::shared_ptr<const Codebook> codebook_;
  NumberBounds bounds_;
  PackedIntegers codes_;
  std::optional<PackedIntegers> nulls_;
  std::vector<std::size_t> exception_rows_;
  std::vector<Value> exceptions_;
};

}  // namespace almanac
