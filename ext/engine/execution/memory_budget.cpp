#include "engine/execution/memory_budget.h"

#include <string>
#include <utility>

#include "engine/execution/machine.h"
#include "values/error.h"

namespace almanac {
namespace {

thread_local MemoryBudget* counted_budget = nullptr;

}  // namespace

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
  return block;
}

void counted_delete(void* block, std::size_t size) noexcept {
  if (MemoryBudget* budget = counted_budget; budget != nullptr && block != nullptr)
    budget->count(-static_cast<std::int64_t>(size));
  real_delete(block, size);
}

std::int64_t MemoryBudget::default_limit() {
  static const std::int64_t limit = usable_memory() / 5 * 4;
  return limit;
}

bool MemoryBudget::is_enforced() { return &real_new != nullptr; }

MemoryBudget::Counting::Counting(MemoryBudget* budget)
    : budget_(budget), outer_(std::exchange(counted_budget, budget)) {
  if (budget_ != nullptr) budget_->hold();
}

MemoryBudget::Counting::~Counting() {
  counted_budget = outer_;
  if (budget_ != nullptr) budget_->release();
}

void MemoryBudget::refuse() const {
  const Counting for_the_message(nullptr);
  throw Error("it needs more than the memory_limit of " + std::to_string(limit_) +
              " bytes; filter its input, or raise the limit with almanac_config('memory_limit', bytes)");
}

}  // namespace almanac
