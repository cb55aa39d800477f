// The page decoder, on a sound b-tree that the input damages: every three bytes name a place and its new value.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "pages/record_decoder.h"
#include "targets.h"

namespace almanac::fuzz {
namespace {

constexpr std::size_t kPageSize = 512;
constexpr std::uint32_t kPages = 5;
constexpr std::size_t kRowsPerLeaf = 12;
using Bytes = std::vector<std::uint8_t>;

// Its cells lie close behind their pointers, so that most damage in the first half of a page does harm.
Bytes page_of(Bytes page, const std::vector<Bytes>& cells) {
  page[4] = static_cast<std::uint8_t>(cells.size());
  std::size_t offset = page.size() + 2 * cells.size();
  for (const Bytes& cell : cells) {
    page.insert(page.end(), {static_cast<std::uint8_t>(offset >> 8), static_cast<std::uint8_t>(offset)});
    offset += cell.size();
  }
  for (const Bytes& cell : cells) page.insert(page.end(), cell.begin(), cell.end());
  page.resize(kPageSize);
  return page;
}

// Page 2 is the root of three leaves, whose rows are (NULL, 258, 'abc', 2.0).
class DamagedFile : public PageFile {
 public:
  explicit DamagedFile(std::string_view damage) : bytes_(kPageSize) {
    append(page_of({5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5}, {{0, 0, 0, 3, 12}, {0, 0, 0, 4, 24}}));
    for (std::uint8_t rowid = 0; bytes_.size() < kPages * kPageSize;) {
      std::vector<Bytes> rows;
      while (rows.size() < kRowsPerLeaf)
        rows.push_back({18, ++rowid, 5, 0, 2, 19, 7, 1, 2, 'a', 'b', 'c', 0x40, 0, 0, 0, 0, 0, 0, 0});
      append(page_of({13, 0, 0, 0, 0, 0, 0, 0}, rows));
    }
    for (; damage.size() >= 3; damage.remove_prefix(3)) {
      const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(damage[i]); };
      bytes_[kPageSize + (byte(0) * std::size_t{256} + byte(1)) % (bytes_.size() - kPageSize)] = byte(2);
    }
  }

  void read(std::uint32_t first, std::span<std::uint8_t> out) override {
    const std::size_t offset = (first - 1) * kPageSize;
    require(first > 1 && offset + out.size() <= bytes_.size(), "only pages of the file are read");
    std::copy_n(bytes_.begin() + static_cast<std::ptrdiff_t>(offset), out.size(), out.begin());
  }

 private:
  void append(const Bytes& page) { bytes_.insert(bytes_.end(), page.begin(), page.end()); }
  Bytes bytes_;
};

bool lies_on_a_leaf(Value value, const LeafRows& rows) {
  const auto* start = reinterpret_cast<const std::uint8_t*>(value.bytes().data());
  return std::ranges::any_of(rows.leaves, [&](const LeafRows::Cells& leaf) {
    return start >= leaf.page.end() - kPageSize && start + value.size() <= leaf.page.end();
  });
}

}  // namespace

void pages(std::string_view input) {
  DamagedFile file(input);
  const RecordDecoder decoder({{StoredField::kRowid}, {2}, {1, true}, {3}, {2}, {4}});
  LeafWalk walk(file, kPageSize, kPages, 2);
  Batch batch(6);
  std::size_t decoded = 0;
  try {
    LeafRows rows;
    for (walk.take(7, rows); rows.rows > 0; walk.take(7, rows)) {
      if (!decoder.decode(rows, batch)) continue;
      decoded += batch.size();
      for (std::size_t column = 0; column < batch.width(); ++column) {
        for (const Value value : batch.column(column))
          require(!value.has_bytes() || lies_on_a_leaf(value, rows), "a value lies on its page");
      }
    }
  } catch (const DamagedPage&) {
    decoded = 0;
  }
  require(input.size() >= 3 || decoded == 3 * kRowsPerLeaf, "a sound file gives all its rows");
}

}  // namespace almanac::fuzz
