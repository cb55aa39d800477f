#include "engine/runtime/memory_budget.h"

#ifdef __APPLE__
#include <malloc/malloc.h>
#else
#include <malloc.h>
#endif

#include <cstdlib>
#include <string>
#include <utility>

#include "engine/runtime/machine.h"
#include "values/error.h"

namespace almanac {
namespace {

thread_local MemoryBudget* counted_budget = nullptr;

}  // namespace

#ifdef ALMANAC_OWN_OPERATOR_NEW

namespace {

// The C++ runtime's own blocks come this way too, and it does not tell their size when it frees them.
std::int64_t block_size(void* block) {
#if defined(__APPLE__)
  return static_cast<std::int64_t>(malloc_size(block));
#elif defined(_WIN32)
  return static_cast<std::int64_t>(_msize(block));
#else
  return static_cast<std::int64_t>(malloc_usable_size(block));
#endif
}

void* counted_new(std::size_t size) {
  MemoryBudget* budget = counted_budget;
  if (budget != nullptr && !budget->has_room(size)) throw MemoryBudget::Exceeded();
  void* block = std::malloc(size == 0 ? 1 : size);
  if (block == nullptr) throw std::bad_alloc();
  if (budget != nullptr) budget->count(block_size(block));
  if (size >= kLargeBlock) prefer_huge_pages(block, size);
  return block;
}

void counted_delete(void* block) noexcept {
  if (MemoryBudget* budget = counted_budget; budget != nullptr && block != nullptr) budget->count(-block_size(block));
  std::free(block);
}

}  // namespace

bool MemoryBudget::is_enforced() { return true; }

#elif defined(__ELF__)

// The real operators are weak, so that a program which is linked without --wrap does not miss them.
[[gnu::weak]] void* real_new(std::size_t size) asm("__real__Znwm");
[[gnu::weak]] void real_delete(void* block, std::size_t size) noexcept asm("__real__ZdlPvm");
[[gnu::used]] void* counted_new(std::size_t size) asm("__wrap__Znwm");
[[gnu::used]] void counted_delete(void* block, std::size_t size) noexcept asm("__wrap__ZdlPvm");

void* counted_new(std::size_t size) {
  MemoryBudget* budget = counted_budget;
  if (budget == nullptr) return real_new(size);
  if (!budget->has_room(size)) throw MemoryBudget::Exceeded();
  void* block = real_new(size);
  budget->count(static_cast<std::int64_t>(size));
  if (size >= kLargeBlock) prefer_huge_pages(block, size);
  return block;
}

void counted_delete(void* block, std::size_t size) noexcept {
  if (MemoryBudget* budget = counted_budget; budget != nullptr && block != nullptr)
    budget->count(-static_cast<std::int64_t>(size));
  real_delete(block, size);
}

bool MemoryBudget::is_enforced() { return &real_new != nullptr; }

#else

bool MemoryBudget::is_enforced() { return false; }

#endif

std::int64_t MemoryBudget::default_limit() {
  static const std::int64_t limit = usable_memory() / 5 * 4;
  return limit;
}

MemoryBudget* MemoryBudget::counted() { return counted_budget; }

MemoryBudget::Counting::Counting(MemoryBudget* budget) : held_(budget), outer_(std::exchange(counted_budget, budget)) {
  if (held_ != nullptr) held_->hold();
}

MemoryBudget::Counting::Counting(MemoryBudget* budget, ForTask /*tag*/)
    : outer_(std::exchange(counted_budget, budget)) {}

MemoryBudget::Counting::~Counting() {
  counted_budget = outer_;
  if (held_ != nullptr) held_->release();
}

void MemoryBudget::refuse() const {
  const Counting for_the_message(nullptr);
  throw Error("it needs more than the memory_limit of " + std::to_string(limit_) +
              " bytes; filter its input, or raise the limit with almanac_config('memory_limit', bytes)");
}

}  // namespace almanac

#ifdef ALMANAC_OWN_OPERATOR_NEW
void* operator new(std::size_t size) { return almanac::counted_new(size); }
void operator delete(void* block) noexcept { almanac::counted_delete(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { almanac::counted_delete(block); }
#endif
