#include "aggregate/summaries.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace almanac {
namespace {

Value median_of(std::vector<double>& sample) {
  if (sample.empty()) return {};
  const auto upper = sample.begin() + static_cast<std::ptrdiff_t>(sample.size() / 2);
  std::nth_element(sample.begin(), upper, sample.end());
  if (sample.size() % 2 == 1) return Value::of_real(*upper);
  const double middle = std::midpoint(*std::max_element(sample.begin(), upper), *upper);
  return std::isnan(middle) ? Value{} : Value::of_real(middle);
}

}  // namespace

void NumberSummaries::want(Statistic statistic) {
  wants_sums_ |= statistic == Statistic::kSum || statistic == Statistic::kAverage;
  wants_extremes_ |= statistic == Statistic::kMin || statistic == Statistic::kMax;
  wants_spreads_ |= statistic == Statistic::kStdDev;
  wants_samples_ |= statistic == Statistic::kMedian;
}

void NumberSummaries::resize(std::uint32_t groups) {
  settle();
  if (wants_sums_) sums_.resize(groups);
  if (wants_extremes_) extremes_.resize(groups);
  if (wants_spreads_) spreads_.resize(groups);
  if (wants_samples_) samples_.resize(groups);
}

Value NumberSummaries::result(std::uint32_t group, Statistic statistic) {
  settle();
  switch (statistic) {
    case Statistic::kSum:
      return sums_[group].total();
    case Statistic::kAverage:
      return sums_[group].mean();
    case Statistic::kMin:
      return extremes_[group].min();
    case Statistic::kMax:
      return extremes_[group].max();
    case Statistic::kStdDev:
      return spreads_[group].sample();
    default:
      return median_of(samples_[group]);
  }
}

void EndValues::add(std::uint32_t group, Value value, Row place) {
  if (value.is_blank()) return;
  const std::span<OwnedValue> kept = std::span(kept_).subspan(group * (terms_.size() + 1), terms_.size() + 1);
  if (!kept[0].get().is_null()) {
    std::ranges::transform(kept.subspan(1), scratch_.begin(), &OwnedValue::get);
    const bool comes_later = compare(place, scratch_, terms_) >= 0;
    if (comes_later != last_) return;
  }
  kept[0].assign(value);
  for (std::size_t i = 0; i < place.size(); ++i) kept[i + 1].assign(place[i]);
}

void DistinctCounts::resize(std::uint32_t groups) {
  if (groups == 0) seen_.clear();
  counts_.resize(groups);
}

void DistinctCounts::add(std::uint32_t group, Value value) {
  if (value.is_blank()) return;
  key_.clear();
  key_.add(Value::of_integer(group));
  key_.add(value, collation_);
  counts_[group] += seen_.insert(key_.bytes()).is_new ? 1 : 0;
}

}  // namespace almanac
