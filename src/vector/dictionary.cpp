#include "vector/dictionary.h"

#include <utility>

namespace almanac {

Code Dictionary::add(Value value) {
  if (entries_.size() == entries_.capacity()) {
    std::vector<Value> larger;
    larger.reserve(4 * entries_.size() + 16);
    larger.assign(entries_.begin(), entries_.end());
    outgrown_.push_back(std::move(entries_));
    entries_ = std::move(larger);
  }
  entries_.push_back(bytes_.keep(value));
  return size() - 1;
}

}  // namespace almanac
