#include "derive/frame.h"

#include <algorithm>

namespace almanac::derive {

void Frame::add(Reading reading) {
  if (!readings_.empty() && reading.time() < readings_.back().time()) ordered_from_ = readings_.size();
  readings_.push_back(reading);
}

Value Frame::result() {
  const std::size_t end = readings_.size();
  if (begin_ >= end) return {};
  if (ordered_from_ > begin_) {
    Frame sorted(measure_);
    sorted.readings_.assign(readings_.begin() + static_cast<std::ptrdiff_t>(begin_), readings_.end());
    std::ranges::stable_sort(sorted.readings_, {}, &Reading::time);
    return sorted.result();
  }
  if (measure_.kind == Measure::Kind::kCounterDelta) return counter_.growth(readings_, begin_, begin_, end);
  const Area area = curve_.between(readings_, begin_, end - 1);
  if (measure_.kind == Measure::Kind::kIntegral) return area.integral();
  if (area.covered > Duration::zero()) return area.mean();
  return sum_.over(begin_, end, [&](Sum& sum, std::size_t i) { sum.add(readings_[i].value()); }).mean();
}

}  // namespace almanac::derive
