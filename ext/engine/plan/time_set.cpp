#include "engine/plan/time_set.h"

#include <algorithm>

#include "values/error.h"
#include "values/time_parser.h"

namespace almanac {
namespace {

void add_allowed(Comparison comparison, Value value, TimeFormat format, std::vector<Interval>& allowed) {
  const ParsedTime parsed = parse_time(value, format, Months::kAllowed);
  if (parsed.outcome == Outcome::kBlank) return;
  if (parsed.outcome != Outcome::kOk) {
    throw Error("valid_on is compared with " + describe(value) + ", which cannot be read as a time; " +
                time_advice(value, format));
  }
  const Instant from = parsed.time.instant;
  // A timestamp is one instant, as a key date is.
  const Instant to =
      parsed.time.precision <= Precision::kDay ? end_of(parsed.time, format.encoding) : from + Duration{1};
  if (is_equality(comparison)) allowed.push_back({from, to});
  if (comparison == Comparison::kLess || comparison == Comparison::kNotEqual) allowed.push_back({kBeginning, from});
  if (comparison == Comparison::kGreater || comparison == Comparison::kNotEqual) allowed.push_back({to, kForever});
  if (comparison == Comparison::kLessOrEqual) allowed.push_back({kBeginning, to});
  if (comparison == Comparison::kGreaterOrEqual) allowed.push_back({from, kForever});
}

}  // namespace

void TimeSet::assign(std::span<const Filter> conditions, TimeFormat format) {
  pieces_.assign(1, Interval{});
  for (const Filter& condition : conditions) {
    allowed_.clear();
    for (const OwnedValue& value : condition.values) add_allowed(condition.comparison, value.get(), format, allowed_);
    intersect();
  }
}

void TimeSet::intersect() {
  std::ranges::sort(allowed_, {}, &Interval::from);
  scratch_.clear();
  for (Interval allowed : allowed_) {
    if (!scratch_.empty()) allowed.from = std::max(allowed.from, scratch_.back().to);
    auto piece = std::ranges::partition_point(pieces_, [&](Interval p) { return p.to <= allowed.from; });
    for (; piece != pieces_.end() && piece->overlaps(allowed); ++piece) scratch_.push_back(piece->shared_with(allowed));
  }
  pieces_.swap(scratch_);
}

bool TimeSet::overlaps(Interval interval) const {
  const auto piece = std::ranges::partition_point(pieces_, [&](Interval p) { return p.to <= interval.from; });
  return piece != pieces_.end() && piece->overlaps(interval);
}

}  // namespace almanac
