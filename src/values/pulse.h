#pragma once

namespace almanac {

// Lets the host stop long work. A loop that may run for long calls tick(), which may throw.
// This base class never does, for callers that have no host.
class Pulse {
 public:
  virtual ~Pulse() = default;

  void tick() {
    if (--left_ > 0) return;
    left_ = kTicksPerBeat;
    beat();
  }

 private:
  static constexpr int kTicksPerBeat = 8192;
  virtual void beat() {}
  int left_ = kTicksPerBeat;
};

}  // namespace almanac
