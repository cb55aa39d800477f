#pragma once

namespace almanac {

// Lets the host stop long work. A loop that may run for long calls poll(), which may throw.
// This base class never does, for callers that have no host.
class InterruptCheck {
 public:
  virtual ~InterruptCheck() = default;

  void poll() {
    if (--left_ > 0) return;
    left_ = kPollsPerCheck;
    check();
  }

 private:
  static constexpr int kPollsPerCheck = 8192;
  virtual void check() {}
  int left_ = kPollsPerCheck;
};

}  // namespace almanac
