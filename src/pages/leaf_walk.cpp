#include "pages/leaf_walk.h"

#include <algorithm>
#include <utility>

#include "vector/batch.h"

namespace almanac {
namespace {

constexpr std::size_t kDeepest = 20;  // as in SQLite
// The largest page. SQLite's own file layer reads less than twice that at once.
constexpr std::size_t kBytesPerRead = 65536;

}  // namespace

LeafWalk::LeafWalk(PageFile& file, std::size_t page_size, std::uint32_t pages, std::uint32_t root)
    : file_(file), page_size_(page_size), pages_(pages) {
  path_.push_back({{root}});
}

// Memory is let go of in about the order in which it was taken, so the search is short.
LeafWalk::Memory LeafWalk::unused_memory() {
  for (std::size_t tried = 0; tried < memory_.size(); ++tried) {
    oldest_ = (oldest_ + 1) % memory_.size();
    if (memory_[oldest_].use_count() == 1) return memory_[oldest_];
  }
  const auto bytes =
      static_cast<std::size_t>(std::min<std::uint64_t>(kBytesPerRead, std::uint64_t{pages_} * page_size_));
  return memory_.emplace_back(std::make_shared<std::vector<std::uint8_t>>(bytes + kPageSlack));
}

// Siblings that follow one another in the file are read in one go.
TablePage LeafWalk::next_page(Siblings& siblings) {
  if (siblings.next == siblings.read_to) {
    siblings.memory.reset();
    siblings.memory = unused_memory();
    siblings.read_from = siblings.next;
    const std::size_t room = (siblings.memory->size() - kPageSlack) / page_size_;
    const std::span<const std::uint32_t> wanted =
        std::span(siblings.numbers).subspan(siblings.next, std::min(room, siblings.numbers.size() - siblings.next));
    if (std::ranges::any_of(wanted, [&](std::uint32_t number) { return number < 2 || number > pages_; }) ||
        wanted.empty()) {
      throw DamagedPage();
    }
    for (std::size_t done = 0; done < wanted.size();) {
      std::size_t run = 1;
      while (done + run < wanted.size() && wanted[done + run] == wanted[done] + run) ++run;
      file_.read(wanted[done], std::span(*siblings.memory).subspan(done * page_size_, run * page_size_));
      done += run;
    }
    siblings.read_to = siblings.next + wanted.size();
  }
  if (visited_++ == pages_) throw DamagedPage();
  return TablePage(
      std::span(*siblings.memory).subspan((siblings.next++ - siblings.read_from) * page_size_, page_size_));
}

std::optional<LeafRows::Cells> LeafWalk::next_leaf() {
  while (!path_.empty()) {
    if (path_.back().next == path_.back().numbers.size()) {
      path_.pop_back();
      continue;
    }
    const TablePage page = next_page(path_.back());
    const bool is_root = path_.size() == 1;
    if ((page.cells() == 0 && !is_root) || path_.size() > kDeepest) throw DamagedPage();
    if (page.is_leaf()) return LeafRows::Cells{path_.back().memory, page, 0, page.cells()};
    Siblings children;
    for (std::size_t i = 0; i <= page.cells(); ++i) children.numbers.push_back(page.child(i));
    path_.push_back(std::move(children));
  }
  return std::nullopt;
}

void LeafWalk::take(std::size_t count, LeafRows& out) {
  out.leaves.clear();
  out.rows = 0;
  bool keeps_leaves = true;
  while (out.rows < count) {
    if (!rest_ || rest_->from == rest_->to) rest_ = next_leaf();
    if (!rest_) return;
    const std::size_t taken = std::min(count - out.rows, rest_->to - rest_->from);
    if (taken == 0) continue;
    if (out.rows == 0) out.first_rowid = rest_->page.rowid(rest_->from);
    out.last_rowid = rest_->page.rowid(rest_->from + taken - 1);
    keeps_leaves = keeps_leaves && out.bytes() < Batch::kMostBytes;
    if (keeps_leaves) out.leaves.push_back({rest_->memory, rest_->page, rest_->from, rest_->from + taken});
    if (!keeps_leaves) out.leaves.clear();
    rest_->from += taken;
    out.rows += taken;
  }
}

}  // namespace almanac
