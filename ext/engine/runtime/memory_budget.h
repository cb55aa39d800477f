// Counts what the statements under way on a connection have allocated, and stops one that goes past memory_limit.
//
// The linker sends the extension's own calls of operator new and of sized operator delete through memory_budget.cpp
// (--wrap), so every container counts, and an allocation is refused before it is made. The host's allocator stays
// in charge. A block must be freed with its size, as containers and unique_ptr do, or it stays counted.
// Where the linker cannot do that, or the C++ runtime is linked in, the library has operators of its own, which it does
// not export (ALMANAC_OWN_OPERATOR_NEW).
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

namespace almanac {

class MemoryBudget {
 public:
  // 80% of what the machine or its container allows.
  static std::int64_t default_limit();
  // False in a program that took in the static library without the linker's options.
  static bool is_enforced();

  // The one that this thread's allocations count against, or null. Other threads may count against it too.
  static MemoryBudget* counted();

  // The count starts afresh once nothing holds the budget.
  void hold() { ++holders_; }
  void release() {
    if (--holders_ == 0) used_ = 0;
  }

  // While it lives, this thread's allocations count against `budget`; with null, against none.
  class Counting {
   public:
    explicit Counting(MemoryBudget* budget);
    // For a task, while the thread that waits for it counts against the same.
    struct ForTask {};
    Counting(MemoryBudget* budget, ForTask /*tag*/);
    Counting(const Counting&) = delete;
    Counting& operator=(const Counting&) = delete;
    ~Counting();

   private:
    MemoryBudget* held_ = nullptr;
    MemoryBudget* outer_;
  };

  // Throws an Error that names the setting if `work` goes past the limit.
  template <class Work>
  void run(const Work& work) {
    try {
      const Counting counting(this);
      work();
    } catch (const Exceeded&) {
      refuse();
    }
  }

  std::int64_t limit() const { return limit_; }
  std::int64_t room() const { return limit_ - std::max<std::int64_t>(used_.load(std::memory_order_relaxed), 0); }
  void set_limit(std::int64_t bytes) { limit_ = bytes; }

  // For the allocator.
  class Exceeded : public std::bad_alloc {};
  bool has_room(std::size_t bytes) const {
    const std::int64_t used = used_.load(std::memory_order_relaxed);
    return used <= limit_ && bytes <= static_cast<std::uint64_t>(limit_) - used;
  }
  void count(std::int64_t bytes) { used_.fetch_add(bytes, std::memory_order_relaxed); }

 private:
  [[noreturn]] void refuse() const;

  std::int64_t limit_ = default_limit();
  std::atomic<std::int64_t> used_ = 0;  // negative if more has been freed, of what was there before
  int holders_ = 0;
};

}  // namespace almanac
