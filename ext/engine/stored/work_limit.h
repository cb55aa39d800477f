// A bound on work, beyond which another way is better. Costs are rough nanoseconds, of which only the ratios count.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <utility>

namespace almanac {

class TooMuchWork : public std::exception {};

class WorkLimit {
 public:
  static constexpr std::int64_t kMillisecond = 1'000'000;

  WorkLimit() = default;
  // For all the steps together.
  explicit WorkLimit(std::int64_t most) : left_(static_cast<double>(most)) {}
  // For each step by itself, since what has been done is not saved by stopping.
  explicit WorkLimit(std::function<bool(double cost)> allows) : allows_(std::move(allows)) {}

  // Call it before the work. Throws TooMuchWork.
  void spend(std::int64_t count, std::int64_t cost_of_each) {
    spend(static_cast<double>(count) * static_cast<double>(cost_of_each));
  }
  void spend(double cost) {
    left_ -= cost;
    if (left_ < 0 || (allows_ && !allows_(cost))) throw TooMuchWork();
  }

 private:
  double left_ = 1e300;
  std::function<bool(double)> allows_;
};

}  // namespace almanac
