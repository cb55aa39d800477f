#include "values/arena.h"

#include <algorithm>

namespace almanac {

namespace {

constexpr std::size_t kFirstBlock = 256;

}  // namespace

void Arena::clear() {
  if (blocks_.empty()) return;
  blocks_.resize(1);
  next_ = blocks_.front().get();
  left_ = kFirstBlock;
}

// Blocks double, so that a small result stays small and a large one makes few allocations.
void Arena::grow(std::size_t size) {
  constexpr std::size_t kMostDoublings = 15;
  size = std::max(size, kFirstBlock << std::min(blocks_.size(), kMostDoublings));
  std::unique_ptr<char, Free> block(std::allocator<char>().allocate(size), Free{size});
  blocks_.push_back(std::move(block));
  next_ = blocks_.back().get();
  left_ = size;
}

}  // namespace almanac
