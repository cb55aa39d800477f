// A bound on work, beyond which another way is better. Costs are rough nanoseconds, of which only the ratios count.
#pragma once

#include <cstdint>
#include <exception>

namespace almanac {

class TooMuchWork : public std::exception {};

class WorkLimit {
 public:
  static constexpr std::int64_t kMillisecond = 1'000'000;

  WorkLimit() = default;
  explicit WorkLimit(std::int64_t most) : left_(static_cast<double>(most)) {}

  // Call it before the work. Throws TooMuchWork.
  void spend(std::int64_t count, std::int64_t cost_of_each) {
    left_ -= static_cast<double>(count) * static_cast<double>(cost_of_each);
    if (left_ < 0) throw TooMuchWork();
  }

 private:
  double left_ = 1e300;
};

}  // namespace almanac
