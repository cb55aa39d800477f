#include "pages/table_page.h"

#include <bit>
#include <cassert>
#include <cstring>

namespace almanac {
namespace {

constexpr std::uint8_t kInteriorPage = 5;
constexpr std::uint8_t kLeafPage = 13;

}  // namespace

std::optional<FileHeader> FileHeader::plain(std::span<const std::uint8_t, kSize> bytes) {
  const auto written = static_cast<std::size_t>(big_endian<2>(&bytes[16]));
  const std::size_t page_size = written == 1 ? 65536 : written;
  const std::uint8_t read_version = bytes[19];
  const bool reserves_bytes = bytes[20] != 0;  // as encryption and checksums do
  const bool vacuums_itself = big_endian<4>(&bytes[52]) != 0;
  const bool is_utf8 = big_endian<4>(&bytes[56]) == 1;
  if (std::memcmp(bytes.data(), "SQLite format 3", 16) != 0 || page_size < 512 || !std::has_single_bit(page_size) ||
      read_version > 2 || reserves_bytes || vacuums_itself || !is_utf8) {
    return std::nullopt;
  }
  return FileHeader{page_size, read_version == 2};
}

TablePage::TablePage(std::span<const std::uint8_t> bytes)
    : bytes_(bytes),
      is_leaf_(bytes[0] == kLeafPage),
      cells_(static_cast<std::size_t>(big_endian<2>(&bytes[3]))),
      pointers_(bytes.data() + (is_leaf_ ? 8 : 12)),
      content_(static_cast<std::size_t>(pointers_ - bytes.data()) + 2 * cells_) {
  assert(bytes.size() >= 512);
  if ((!is_leaf_ && bytes[0] != kInteriorPage) || content_ > bytes.size()) throw DamagedPage();
}

std::uint32_t TablePage::child(std::size_t position) const {
  assert(!is_leaf_ && position <= cells_);
  return static_cast<std::uint32_t>(big_endian<4>(position == cells_ ? &bytes_[8] : cell(position)));
}

std::int64_t TablePage::rowid(std::size_t position) const {
  assert(is_leaf_ && position < cells_);
  const std::uint8_t* in = cell(position);
  take_varint(in);
  return static_cast<std::int64_t>(take_varint(in));
}

std::size_t TablePage::spilled(std::uint64_t record) const {
  const std::size_t least = (size() - 12) * 32 / 255 - 23;
  const auto filling = least + static_cast<std::size_t>((record - least) % (size() - 4));
  return filling <= size() - 35 ? filling : least;
}

}  // namespace almanac
