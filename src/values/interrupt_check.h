#pragma once

#include <cstddef>

namespace almanac {

// Lets the host stop long work. A loop that may run for long calls poll(), which may throw.
// This base class never does, for callers that have no host.
class InterruptCheck {
 public:
  virtual ~InterruptCheck() = default;

  // `steps` of work have been done, such as the rows of a batch.
  void poll(std::size_t steps = 1) {
    left_ -= static_cast<std::ptrdiff_t>(steps);
    if (left_ > 0) return;
    left_ = kPollsPerCheck;
    check();
  }

 private:
  static constexpr int kPollsPerCheck = 8192;
  virtual void check() {}
  std::ptrdiff_t left_ = kPollsPerCheck;
};

}  // namespace almanac
