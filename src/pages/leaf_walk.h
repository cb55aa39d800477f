// Goes through a table's b-tree in the order of its rowids, and cuts its rows into stretches of a given length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "pages/table_page.h"

namespace almanac {

class PageFile {
 public:
  virtual ~PageFile() = default;
  // Fills `out` with whole pages, from number `first` on. Pages count from 1.
  virtual void read(std::uint32_t first, std::span<std::uint8_t> out) = 0;
};

// Consecutive rows of a table, as they lie on its leaves.
struct LeafRows {
  struct Cells {
    std::shared_ptr<const std::vector<std::uint8_t>> memory;  // of the page
    TablePage page;
    std::size_t from;
    std::size_t to;
  };

  std::vector<Cells> leaves;  // empty, though there are rows, if they would take too much memory
  std::size_t rows = 0;
  std::int64_t first_rowid = 0;
  std::int64_t last_rowid = 0;
  std::size_t bytes() const { return leaves.empty() ? 0 : leaves.size() * leaves[0].page.size(); }
};

// It reads no page but through `file`, and no more pages than the file has, however they point to one another.
class LeafWalk {
 public:
  LeafWalk(PageFile& file, std::size_t page_size, std::uint32_t pages, std::uint32_t root);

  // The next `count` rows, or all that are left. Throws DamagedPage.
  void take(std::size_t count, LeafRows& out);

 private:
  using Memory = std::shared_ptr<std::vector<std::uint8_t>>;

  // Pages that have one parent, and those of them that were read last.
  struct Siblings {
    std::vector<std::uint32_t> numbers;
    std::size_t next = 0;
    Memory memory = {};
    std::size_t read_from = 0;
    std::size_t read_to = 0;
  };

  std::optional<LeafRows::Cells> next_leaf();
  TablePage next_page(Siblings& siblings);
  Memory unused_memory();

  PageFile& file_;
  std::size_t page_size_;
  std::uint32_t pages_;
  std::uint32_t visited_ = 0;
  std::vector<Siblings> path_;           // from the root down
  std::optional<LeafRows::Cells> rest_;  // of the current leaf
  std::vector<Memory> memory_;           // all that was ever needed at once
  std::size_t oldest_ = 0;
};

}  // namespace almanac
