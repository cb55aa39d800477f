// What SQLite has given for deterministic calls, kept for the threads that must not ask it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "measures/formulas.h"
#include "values/arena.h"
#include "values/key.h"
#include "values/serialization.h"

namespace almanac {

class SharedResults {
 public:
  // Its bytes last as long as this object.
  std::optional<Value> find(NodeId call, Row arguments) const {
    const std::string key = key_of(call, arguments);
    const std::scoped_lock lock(mutex_);
    const std::optional<std::uint32_t> known = calls_.find(key);
    return known ? std::optional(results_[*known]) : std::nullopt;
  }

  // For the calling thread. Does nothing once it is full.
  void add(NodeId call, Row arguments, Value result) {
    if (size_ > kMostBytes) return;
    const std::string key = key_of(call, arguments);
    const std::scoped_lock lock(mutex_);
    results_.resize(calls_.size() + std::size_t{1});
    const Value kept = bytes_.keep(result);
    results_[calls_.insert(key).id] = kept;
    size_ += key.size() + result.size() + kBytesPerEntry;
  }

 private:
  static constexpr std::size_t kMostBytes = 8 << 20;
  static constexpr std::size_t kBytesPerEntry = 80;

  static std::string key_of(NodeId call, Row arguments) {
    std::string key;
    Serializer out(key);
    out.integer(call);
    for (const Value argument : arguments) out.value(argument);
    return key;
  }

  mutable std::mutex mutex_;
  KeyTable calls_;
  std::vector<Value> results_;  // by those
  Arena bytes_;
  std::size_t size_ = 0;
};

}  // namespace almanac
