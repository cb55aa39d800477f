#include "engine/filter/time_set.h"

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "values/error.h"
#include "values/time_parser.h"

namespace almanac {
namespace {

// True if the value is a single day, named by = or IN.
bool add_allowed(Comparison comparison, Value value, const TimeFormat& format, std::vector<Interval>& allowed) {
  const Months spans = format.encoding == TimeEncoding::kText ? Months::kAndYears : Months::kAllowed;
  const ParsedTime parsed = parse_time(value, format, spans);
  if (parsed.outcome == Outcome::kBlank) return false;
  if (parsed.outcome != Outcome::kOk) {
    throw Error("valid_on is compared with " + describe(value) + ", which cannot be read as a time; " +
                time_advice(value, format));
  }
  const Instant from = parsed.time.instant;
  // A timestamp is one instant, as a key date is.
  const Instant to = parsed.time.precision <= Precision::kDay ? end_of(parsed.time, format) : from + Duration{1};
  if (is_equality(comparison)) allowed.push_back({from, to});
  if (comparison == Comparison::kLess || comparison == Comparison::kNotEqual) allowed.push_back({kBeginning, from});
  if (comparison == Comparison::kGreater || comparison == Comparison::kNotEqual) allowed.push_back({to, kForever});
  if (comparison == Comparison::kLessOrEqual) allowed.push_back({kBeginning, to});
  if (comparison == Comparison::kGreaterOrEqual) allowed.push_back({from, kForever});
  return is_equality(comparison) && parsed.time.precision == Precision::kDay;
}

bool any_overlaps(std::span<const Interval> pieces, Interval interval) {
  const auto piece = std::ranges::partition_point(pieces, [&](Interval p) { return p.to <= interval.from; });
  return piece != pieces.end() && piece->overlaps(interval);
}

}  // namespace

void TimeSet::assign(std::span<const Filter> conditions, const TimeFormat& format) {
  pieces_.assign(1, Interval{});
  without_days_.assign(1, Interval{});
  days_.clear();
  for (const Filter& condition : conditions) {
    allowed_.clear();
    allowed_without_days_.clear();
    for (const OwnedValue& value : condition.values) {
      const auto earlier = static_cast<std::ptrdiff_t>(allowed_.size());
      const bool is_day = add_allowed(condition.comparison, value.get(), format, allowed_);
      std::copy(allowed_.begin() + earlier, allowed_.end(), std::back_inserter(is_day ? days_ : allowed_without_days_));
    }
    intersect(pieces_, allowed_);
    intersect(without_days_, allowed_without_days_);
  }
  std::ranges::sort(days_, {}, &Interval::from);
}

void TimeSet::intersect(std::vector<Interval>& pieces, std::vector<Interval>& allowed) {
  std::ranges::sort(allowed, {}, &Interval::from);
  scratch_.clear();
  for (Interval next : allowed) {
    if (!scratch_.empty()) next.from = std::max(next.from, scratch_.back().to);
    auto piece = std::ranges::partition_point(pieces, [&](Interval p) { return p.to <= next.from; });
    for (; piece != pieces.end() && piece->overlaps(next); ++piece) scratch_.push_back(piece->shared_with(next));
  }
  pieces.swap(scratch_);
}

bool TimeSet::overlaps(Interval interval) const { return any_overlaps(pieces_, interval); }

std::optional<Instant> TimeSet::day_joined_late(Interval interval) const {
  const auto day = std::ranges::partition_point(days_, [&](Interval d) { return d.to <= interval.from; });
  if (day == days_.end() || day->from >= interval.from || any_overlaps(without_days_, interval)) return std::nullopt;
  if (day->to < interval.to && overlaps({day->to, interval.to})) return std::nullopt;
  return day->from;
}

}  // namespace almanac
