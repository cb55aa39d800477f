#include "derive/measurer.h"

namespace almanac::derive {

Measurer::Measurer(const Recipe& recipe, Readings all, Readings known, Instant horizon)
    : recipe_(recipe),
      all_(all),
      known_(known),
      horizon_(horizon),
      states_(recipe.measures.size()),
      results_(recipe.measures.size()) {
  using enum Measure::Kind;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const Measure& measure = recipe.measures[i];
    if (measure.is_weighted()) states_[i].emplace<Curve>(measure.method, recipe.gap);
    if (measure.kind == kCounterDelta) states_[i].emplace<Counter>(measure.dip);
    needs_extremes_ |= measure.kind == kMin || measure.kind == kMax;
    needs_sum_ |= (measure.kind >= kSum && measure.kind <= kAverage) || measure.kind == kWeightedAverage;
  }
}

void Measurer::Edges::move_to(Readings readings, Interval span) {
  begin = count_before(readings, span.from, begin);
  end = std::max(begin, count_before(readings, span.to, end));
}

Measured Measurer::measure(const Window& window) {
  in_all_.move_to(all_, window.span);
  in_known_ = known_.size() == all_.size() ? in_all_ : in_known_;
  if (known_.size() < all_.size()) in_known_.move_to(known_, window.span);
  Basics basics;
  if (needs_sum_ || needs_extremes_) {
    basics = basics_.over(in_known_.begin, in_known_.end, [&](Basics& summary, std::size_t i) {
      if (needs_sum_) summary.sum.add(known_[i].value());
      if (needs_extremes_) summary.extremes.add(known_[i].value());
    });
  }
  covered_ = false;
  for (std::size_t i = 0; i < results_.size(); ++i) results_[i] = compute(i, window, basics);
  return {all_.subspan(in_all_.begin, in_all_.end - in_all_.begin),
          static_cast<std::int64_t>(in_known_.end - in_known_.begin), covered_, results_};
}

Value Measurer::compute(std::size_t position, const Window& window, const Basics& basics) {
  using enum Measure::Kind;
  const auto [begin, end] = in_known_;
  switch (recipe_.measures[position].kind) {
    case kRows:
      return Value::of_integer(static_cast<std::int64_t>(in_all_.end - in_all_.begin));
    case kCount:
      return Value::of_integer(static_cast<std::int64_t>(end - begin));
    case kSum:
      return basics.sum.total();
    case kTotal: {
      Sum as_real = basics.sum;
      as_real.add(Value::of_real(0));
      return as_real.total();
    }
    case kAverage:
      return basics.sum.mean();
    case kMin:
      return basics.extremes.min();
    case kMax:
      return basics.extremes.max();
    case kFirst:
      return begin < end ? known_[begin].value() : Value{};
    case kLast:
      return begin < end ? known_[end - 1].value() : Value{};
    case kCounterDelta:
      return std::get<Counter>(states_[position]).growth(known_, 0, begin, end);
    case kWeightedAverage:
    case kIntegral:
      break;
  }
  return weigh(position, window, basics);
}

// Readings that cover no time, such as a lone one, have their plain mean and no area.
Value Measurer::weigh(std::size_t position, const Window& window, const Basics& basics) {
  const Area area = std::get<Curve>(states_[position]).over(known_, {window.start, window.end}, horizon_);
  const bool covered = area.covered > Duration::zero();
  covered_ |= covered;
  if (!covered && in_known_.begin == in_known_.end) return {};
  if (recipe_.measures[position].kind == Measure::Kind::kIntegral) return area.integral();
  return covered ? area.mean() : basics.sum.mean();
}

}  // namespace almanac::derive
