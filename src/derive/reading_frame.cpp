#include "derive/reading_frame.h"

#include <algorithm>

namespace almanac::derive {

void ReadingFrame::add(TimedReading reading) {
  assert(!reading.is_blank());
  if (!readings_.empty() && reading.precedes(readings_.back())) ordered_from_ = readings_.size();
  readings_.push_back(reading);
}

Value ReadingFrame::result() {
  const std::size_t end = readings_.size();
  if (begin_ >= end) return {};
  if (ordered_from_ > begin_) {
    ReadingFrame sorted(measure_);
    sorted.readings_.assign(readings_.begin() + static_cast<std::ptrdiff_t>(begin_), readings_.end());
    std::ranges::stable_sort(sorted.readings_, &TimedReading::precedes);
    return sorted.result();
  }
  if (meter_) return meter_->growth(readings_, begin_, begin_, end);
  const CurveArea area = curve_.between(readings_, begin_, end - 1);
  if (measure_.kind == WindowMeasure::Kind::kIntegral) return area.integral();
  return area.covered > Duration::zero() ? area.mean() : curve_.plain_mean(readings_, begin_, end);
}

}  // namespace almanac::derive
