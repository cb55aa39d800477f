#include "values/numbering.h"

#include "values/error.h"

namespace almanac {

// After the first key is scattered, a new page could hide it.
std::uint32_t& Numbering::slot_off_the_pages(std::uint64_t key) {
  constexpr std::size_t kPagesOnTrust = 8192;
  constexpr std::size_t kFewestKeysPerPage = 16;
  if (!scattered_.empty() || pages_.size() >= kPagesOnTrust + size() / kFewestKeysPerPage) return scattered_[key];
  return (*pages_.emplace(key / kPageSize, std::make_unique<Page>()).first->second)[key % kPageSize];
}

std::uint32_t Numbering::enter(std::uint64_t key) {
  if (size() == UINT32_MAX - 1) throw Error("more than the limit of 4 billion cells in memory; filter the input");
  keys_.push_back(key);
  return size();
}

}  // namespace almanac
