#include "aggregate/sliding_aggregates.h"

#include <algorithm>
#include <utility>

#include "values/packing.h"

namespace almanac {

RangeAggregate::RangeAggregate(const AggregateFunction& function, const AggregateSettings& settings)
    : states_(function.make(settings)), holistic_(function.holistic) {
  states_->grow(1);
}

void RangeAggregate::restart() {
  window_.reset();
  starts_.clear();
  states_->reset_all(1);
  begin_ = end_ = 0;
}

StateId RangeAggregate::fold(const AggregateInput& input, std::size_t begin, std::size_t end) {
  states_->reset(0);
  states_->update(0, input, begin, end);
  return 0;
}

Value RangeAggregate::over(const AggregateInput& input, std::size_t begin, std::size_t end) {
  constexpr std::size_t kPaneSize = 32;
  // Most series have windows that share nothing, so panes wait until two do.
  const bool slides = begin >= begin_ && begin < end_ && end >= end_;
  if (!slides) restart();
  const std::size_t old_end = std::exchange(end_, end);
  begin_ = begin;
  if (!slides) {
    states_->update(0, input, begin, end);
    return states_->finalize(0);
  }
  if (!window_) window_ = states_->window(AggregateWindow::Removal::kOldestFirst);
  for (; !starts_.empty() && starts_.front() < begin; starts_.pop_front()) {
    // Only a holistic window looks at what leaves.
    window_->remove(holistic_ ? fold(input, starts_[0], starts_.size() > 1 ? starts_[1] : old_end) : 0, 0);
  }
  for (std::size_t start = starts_.empty() ? begin : old_end; start < end; start += kPaneSize) {
    starts_.push_back(start);
    window_->add(fold(input, start, std::min(start + kPaneSize, end)));
  }
  return window_->value(fold(input, begin, starts_.front()));
}

QueueAggregate::QueueAggregate(const AggregateFunction& function, const AggregateSettings& settings)
    : states_(function.make(settings)),
      holistic_(function.holistic),
      older_(states_->window(AggregateWindow::Removal::kOldestFirst)) {
  states_->grow(kNewer + 1);
}

StateId QueueAggregate::one_row(Value value) {
  states_->reset(kOneRow);
  states_->update(kOneRow, {{&value, 1}}, 0, 1);
  return kOneRow;
}

void QueueAggregate::push(Value value) {
  if (holistic_) {
    older_->add(one_row(value));
    return;
  }
  states_->update(kNewer, {{&value, 1}}, 0, 1);
  const std::size_t size = newer_.size();
  newer_.resize(size + packing::size_of(value));
  packing::pack(&newer_[size], value);
}

void QueueAggregate::pop(Value value) {
  if (holistic_) return older_->remove(one_row(value), 0);
  if (older_size_ == 0) {
    for (const char* in = newer_.data(); in != newer_.data() + newer_.size(); ++older_size_) {
      older_->add(one_row(packing::unpack(in)));
    }
    newer_.clear();
    states_->reset(kNewer);
  }
  older_->remove(kOneRow, 0);
  --older_size_;
}

Value QueueAggregate::value() { return older_->value(kNewer); }

}  // namespace almanac
