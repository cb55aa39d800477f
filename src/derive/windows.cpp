#include "derive/windows.h"

#include <string>
#include <utility>

#include "values/error.h"

namespace almanac::derive {
namespace {

Instant apply_rule(const DateRule& rule, tsl::robin_map<std::int64_t, Instant>& known, std::int64_t number,
                   Instant argument) {
  constexpr std::size_t kMostKnown = 1 << 19;
  if (!rule.evaluate) return argument + rule.shift;
  if (const auto found = known.find(number); found != known.end()) return found->second;
  if (known.size() == kMostKnown) known.clear();
  return known.emplace(number, rule.evaluate(argument)).first->second;
}

[[noreturn]] void refuse_ends(const std::string& finding) {
  throw Error("end_date " + finding + ", but ends must increase; make it grow with ?, or use a longer frequency");
}

}  // namespace

WindowSequence::WindowSequence(BoundaryGrid grid, WindowRules rules, DateRule end, std::optional<DateRule> start)
    : grid_(grid), rules_(rules), end_(std::move(end)), start_(std::move(start)) {}

void WindowSequence::fit_to(RowLabels rows) {
  rules_.include_start = rows.at_start;
  rules_.include_end = !rows.at_start;
  lag_ = rows.offset;
}

Instant WindowSequence::end_at(std::int64_t number) { return apply_rule(end_, ends_, number, grid_.boundary(number)); }

TimeWindow WindowSequence::at(std::int64_t number) {
  const Instant before = end_at(number - 1);
  const Instant end = end_at(number);
  if (end <= before && grid_.boundary(number - 1) != grid_.boundary(number)) {
    refuse_ends("gives " + timestamp_of(end) + " after " + timestamp_of(before));
  }
  const Instant start = start_ ? apply_rule(*start_, starts_, number, end) : before;
  if (start > end) {
    throw Error("start_date gives " + timestamp_of(start) + " for the window that ends at " + timestamp_of(end) +
                "; make it count back from ?, as in DATEADD(hh, -24, ?)");
  }
  return {.start = start + lag_,
          .end = end + lag_,
          .label = (rules_.label_at_start ? before : end) + rules_.date_offset,
          .span = {start + lag_ + (rules_.include_start ? Duration{0} : kTick),
                   end + lag_ + (rules_.include_end ? kTick : Duration{0})},
          .exists = end > before};
}

// Gallops away from the boundary at `near` until the answer is enclosed, then bisects.
std::int64_t WindowSequence::first_where(Instant near, const std::function<bool(std::int64_t)>& holds) const {
  const std::int64_t farthest = (kLastDay - kFirstDay) / grid_.step() + 4;
  const std::int64_t guess = grid_.number_at(near);
  const bool look_back = holds(guess);
  std::int64_t low = guess;
  std::int64_t high = guess;
  for (std::int64_t stride = 1; look_back ? holds(low = guess - stride) : !holds(high = guess + stride); stride *= 2) {
    if (stride > farthest) refuse_ends("or start_date never passes " + timestamp_of(near));
  }
  while (high - low > 1) {
    const std::int64_t middle = low + (high - low) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

std::int64_t WindowSequence::first_reaching(Instant time) {
  return first_where(time, [&](std::int64_t number) { return at(number).span.to > time; });
}

Instant WindowSequence::awaited(std::int64_t number) {
  const Instant end = at(number).end;
  return rules_.wait_for_hour ? std::chrono::ceil<std::chrono::hours>(end - lag_) + lag_ : end;
}

std::int64_t WindowSequence::last_complete(Instant horizon) {
  return first_where(horizon, [&](std::int64_t number) { return awaited(number) > horizon; }) - 1;
}

std::int64_t WindowSequence::last_labelled(Instant time) {
  const std::int64_t after =
      first_where(time - rules_.date_offset, [&](std::int64_t number) { return at(number).label > time; });
  return trimmed({INT64_MIN, after - 1}).last;
}

WindowRange WindowSequence::trimmed(WindowRange range) {
  while (!range.empty() && range.last != INT64_MAX && !at(range.last).exists) --range.last;
  while (!range.empty() && range.first != INT64_MIN && !at(range.first).exists) ++range.first;
  return range;
}

std::int64_t WindowSequence::first_starting(Instant time) {
  return first_where(time, [&](std::int64_t number) { return at(number).span.from >= time; });
}

// An expression may reach further back on some days than on others. No search can cover every later window, so this
// one takes the next few hundred, and one for each day of the coming year.
Instant WindowSequence::earliest_from(std::int64_t number) {
  constexpr int kSamples = 400;
  const TimeWindow first = at(number);
  Instant earliest = first.span.from;
  for (int i = 1; i <= kSamples && !starts_in_order(); ++i) {
    const std::int64_t on_day = grid_.number_at(grid_.boundary(number) + std::chrono::days{i});
    earliest = std::min({earliest, at(on_day).span.from, at(std::min(number + i, on_day + 1)).span.from});
  }
  return earliest;
}

}  // namespace almanac::derive
