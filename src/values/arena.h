#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "values/value.h"

namespace almanac {

// Keeps copies of bytes, at addresses that never move, until it is cleared.
class Arena {
 public:
  char* allocate(std::size_t size) {
    if (size > left_) grow(size);
    char* start = next_;
    next_ += size;
    left_ -= size;
    return start;
  }
  // Takes back what lies after `end` in the latest allocation.
  void shorten_to(char* end) {
    left_ += next_ - end;
    next_ = end;
  }
  std::string_view keep(std::string_view bytes) {
    char* start = allocate(bytes.size());
    bytes.copy(start, bytes.size());
    return {start, bytes.size()};
  }
  Value keep(Value value) { return value.has_bytes() ? Value::of_bytes(value.type(), keep(value.bytes())) : value; }

  // Lets go of all that was kept, but not of the first block, so that many small uses make no allocation.
  void clear();

 private:
  void grow(std::size_t size);

  struct Free {
    std::size_t size;
    void operator()(char* block) const { std::allocator<char>().deallocate(block, size); }
  };
  std::vector<std::unique_ptr<char, Free>> blocks_;
  char* next_ = nullptr;
  std::size_t left_ = 0;
};

}  // namespace almanac
