#include "lookup/scale.h"

#include <algorithm>

namespace almanac {

void Scale::add(Value low, Value high) {
  cells_.push_back(arena_.keep(low));
  if (!rule_.rows_are_points) cells_.push_back(arena_.keep(high));
}

Instant Scale::coordinate(Value value) const {
  const auto mark =
      std::ranges::partition_point(marks_, [&](Value m) { return compare(m, value, rule_.collation) < 0; });
  const bool on_mark = mark != marks_.end() && compare(*mark, value, rule_.collation) == 0;
  return Instant{Duration{2 * (mark - marks_.begin()) + (on_mark ? 1 : 0)}};
}

Interval Scale::place(Value first, Value last, bool is_point) const {
  const Instant from = coordinate(first);
  return {from, (is_point ? from : coordinate(last)) + Duration{1}};
}

// A strict comparison narrows the row, unless rows are points: then it narrows the probe. So a point stays one.
MatchAxis Scale::finish(std::span<std::uint32_t> keys, InterruptCheck& interrupts) {
  using enum AxisRule::Side;
  marks_ = cells_;
  std::ranges::sort(marks_, [&](Value a, Value b) {
    interrupts.poll();
    return compare(a, b, rule_.collation) < 0;
  });
  marks_.erase(
      std::unique(marks_.begin(), marks_.end(), [&](Value a, Value b) { return compare(a, b, rule_.collation) == 0; }),
      marks_.end());

  MatchAxis axis{.negated = rule_.is_inequality()};
  axis.rows.reserve(keys.size());
  const std::size_t width = rule_.rows_are_points ? 1 : 2;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    interrupts.poll();
    Interval interval = place(cells_[row * width], cells_[row * width + width - 1], rule_.rows_are_points);
    if (!rule_.rows_are_points && rule_.below == kStrict) interval.from += Duration{1};
    if (!rule_.rows_are_points && rule_.above == kStrict) interval.to -= Duration{1};
    if (interval.empty() && rule_.probes_are_points) keys[row] = kNoKey;
    axis.rows.push_back(interval);
  }
  cells_ = std::vector<Value>();
  return axis;
}

Interval Scale::probe(Value floor, Value ceiling) const {
  using enum AxisRule::Side;
  Interval interval = place(floor, ceiling, rule_.probes_are_points);
  if (rule_.rows_are_points && rule_.below == kStrict) interval.to -= Duration{1};
  if (rule_.rows_are_points && rule_.above == kStrict) interval.from += Duration{1};
  if (rule_.below == kAbsent && rule_.above != kAbsent) interval.to = kForever;
  if (rule_.above == kAbsent && rule_.below != kAbsent) interval.from = kBeginning;
  return interval;
}

}  // namespace almanac
