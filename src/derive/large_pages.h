#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace almanac::derive {

// An allocator that asks for large pages for large blocks. Filling a block of small ones faults every 170 readings,
// which takes a sixth of a scan's time.
template <class T>
struct LargePages {
  using value_type = T;

  T* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes < kPage) return static_cast<T*>(::operator new(bytes));
    void* block = ::operator new (bytes, std::align_val_t{kPage});
#ifdef MADV_HUGEPAGE
    madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return static_cast<T*>(block);
  }
  void deallocate(T* block, std::size_t count) {
    if (count * sizeof(T) < kPage) return ::operator delete(block);
    ::operator delete (block, std::align_val_t{kPage});
  }
  bool operator==(const LargePages&) const = default;

 private:
  static constexpr std::size_t kPage = std::size_t{2} << 20;
};

}  // namespace almanac::derive
