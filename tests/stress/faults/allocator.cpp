// SQLite's allocator and C++'s, counted and made to fail as one.
#include <cstdlib>
#include <new>

#include "faults/injector.h"

namespace stress {
namespace {

sqlite3_mem_methods real_allocator;

void* counted(void* block) {
  if (block != nullptr) ++injector.live_allocations;
  return block;
}

// Not inlined, or GCC would see free() meet operator new, and warn.
[[gnu::noinline]] void* allocate(std::size_t size) noexcept {
  return injector.refuses(Resource::kMemory) ? nullptr : counted(std::malloc(size));
}

[[gnu::noinline]] void release(void* block) noexcept {
  if (block != nullptr) --injector.live_allocations;
  std::free(block);
}

}  // namespace

void install_faulty_allocator() {
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real_allocator);
  sqlite3_mem_methods faulty = real_allocator;
  faulty.xMalloc = [](int size) {
    return injector.refuses(Resource::kMemory) ? nullptr : counted(real_allocator.xMalloc(size));
  };
  faulty.xRealloc = [](void* block, int size) {
    return injector.refuses(Resource::kMemory) ? nullptr : real_allocator.xRealloc(block, size);
  };
  faulty.xFree = [](void* block) {
    --injector.live_allocations;
    real_allocator.xFree(block);
  };
  sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty);
  sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);  // which would hide the small allocations
}

}  // namespace stress

// Every form is replaced, since the sanitizers' own do not forward to the plain one.
#pragma GCC visibility push(default)
void* operator new(std::size_t size) {
  if (void* block = stress::allocate(size)) return block;
  throw std::bad_alloc();
}
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return stress::allocate(size); }
void* operator new[](std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return stress::allocate(size); }
void operator delete(void* block) noexcept { stress::release(block); }
void operator delete[](void* block) noexcept { stress::release(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { stress::release(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { stress::release(block); }
#pragma GCC visibility pop
