// A page of a rowid table's b-tree, in SQLite's file format: https://www.sqlite.org/fileformat2.html
// Nothing on a page is trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "values/error.h"

namespace almanac {

class DamagedPage : public Error {
 public:
  DamagedPage() : Error("database disk image is malformed") {}
};

// What the first 100 bytes of a database file say.
struct FileHeader {
  static constexpr std::size_t kSize = 100;

  std::size_t page_size;
  bool in_wal_mode;

  // Nothing unless the pages can be read as they lie: not encrypted, in UTF-8, and never moved by auto-vacuum.
  static std::optional<FileHeader> plain(std::span<const std::uint8_t, kSize> bytes);
};

// So many bytes after a page must be readable, so that a number can be read before its place is checked.
inline constexpr std::size_t kPageSlack = 32;

template <std::size_t kBytes>
std::uint64_t big_endian(const std::uint8_t* in) {
  std::uint64_t number = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kBytes; ++i) number |= std::uint64_t{in[i]} << (8 * (kBytes - 1 - i));
  return number;
}

// Moves `in` past a number of 1 to 9 bytes.
inline std::uint64_t take_varint(const std::uint8_t*& in) {
  std::uint64_t number = *in++;
  if (number < 0x80) [[likely]]
    return number;
  number &= 0x7f;
  for (int i = 1; i < 8; ++i) {
    const std::uint8_t byte = *in++;
    number = number << 7 | (byte & 0x7f);
    if (byte < 0x80) return number;
  }
  return number << 8 | *in++;
}

// A view of a page's bytes, other than the first page's. Any member may throw DamagedPage.
class TablePage {
 public:
  explicit TablePage(std::span<const std::uint8_t> bytes);

  bool is_leaf() const { return is_leaf_; }
  std::size_t cells() const { return cells_; }
  std::size_t size() const { return bytes_.size(); }
  const std::uint8_t* end() const { return bytes_.data() + bytes_.size(); }

  // At least four bytes before end().
  const std::uint8_t* cell(std::size_t position) const {
    const auto offset = static_cast<std::size_t>(big_endian<2>(pointers_ + 2 * position));
    if (offset < content_ || offset > bytes_.size() - 4) throw DamagedPage();
    return bytes_.data() + offset;
  }
  // Of an interior page, which has one child more than it has cells.
  std::uint32_t child(std::size_t position) const;
  // Of a leaf.
  std::int64_t rowid(std::size_t position) const;
  // How many of a record's bytes lie on the leaf. The others are on overflow pages.
  std::size_t local_bytes(std::uint64_t record) const {
    return record <= size() - 35 ? static_cast<std::size_t>(record) : spilled(record);
  }

 private:
  std::size_t spilled(std::uint64_t record) const;

  std::span<const std::uint8_t> bytes_;
  bool is_leaf_;
  std::size_t cells_;
  const std::uint8_t* pointers_;
  std::size_t content_;  // where the pointers end
};

}  // namespace almanac
