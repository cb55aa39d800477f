#include "derive/deriver.h"

#include <algorithm>

#include "derive/series_id.h"
#include "derive/tracking.h"

namespace almanac::derive {

void coalesce(std::vector<Interval>& intervals, Duration gap) {
  std::ranges::sort(intervals, {}, &Interval::from);
  std::size_t kept = 0;
  for (const Interval next : intervals) {
    if (kept > 0 && next.from - gap <= intervals[kept - 1].to) {
      intervals[kept - 1].to = std::max(intervals[kept - 1].to, next.to);
    } else {
      intervals[kept++] = next;
    }
  }
  intervals.resize(kept);
}

Deriver::Deriver(const DerivedSeries& table, ExecutionContext& context, bool for_run, bool all_rows)
    : table_(table),
      definition_(table.definition()),
      context_(context),
      store_(table),
      use_{.reports = for_run, .all_rows = all_rows || (for_run && store_.empty())},
      marks_(table),
      formulas_(table),
      windows_(formulas_.windows()) {}

Source& Deriver::source() { return source_ ? *source_ : source_.emplace(table_, context_, use_); }

std::int64_t Deriver::oldest(const Standing& series) {
  const std::optional<Instant> time = store_.oldest(series.key);
  return time ? windows_.last_labelled(*time) : series.newest.value();
}

Standing Deriver::standing(std::uint32_t series) {
  context_.interrupts().poll();
  const std::vector<Value> key = source().key(series);
  const std::optional<Instant> newest = store_.newest(key);
  return {series, key, newest ? std::optional(windows_.last_labelled(*newest)) : std::nullopt, marks_.erased(key)};
}

// The definition's own rows in its input do not count, or they would keep it going.
std::optional<Instant> Deriver::newest_in_input() {
  if (newest_in_input_) return *newest_in_input_;
  std::optional<Source> all_ids;
  if (definition_.columns.series) all_ids.emplace(table_, context_, Source::Use{.reports = false, .other_ids = true});
  Source& all = all_ids ? *all_ids : source();
  std::optional<Instant> newest;
  for (std::uint32_t series = 0; series < all.size(); ++series) {
    context_.interrupts().poll();
    if (all_ids && definition_.target.series &&
        same_id(all.key(series).back(), definition_.target.series_id.get(), Collation::kBinary))
      continue;
    if (const auto extent = all.extent(series, 0, Rigour::kGlance))
      newest = std::max(newest, std::optional(extent->last));
  }
  return newest_in_input_.emplace(newest);
}

Reach Deriver::reach(const Standing& series, Rigour rigour) {
  const std::optional<Instant> newest = definition_.max_wait ? newest_in_input() : std::nullopt;
  Reach reach{.waits = false};
  bool missing = false;
  for (std::uint16_t number = 0; number < definition_.sources(); ++number) {
    const std::optional<Extent> extent = source().extent(series.id, number, rigour);
    missing |= !extent;
    if (!extent) continue;
    reach.first = std::max(reach.first, extent->first);
    reach.last = std::max(reach.last, std::optional(extent->last));
    if (newest && shift(extent->last, *definition_.max_wait) <= *newest && extent->last < *newest) continue;
    reach.waits = true;
    reach.horizon = std::min(reach.horizon.value_or(kForever), extent->last);
  }
  if (!reach.waits && reach.last) reach.horizon = newest;
  if (missing && !definition_.max_wait) reach.horizon.reset();
  return reach;
}

Timeline Deriver::timeline(const Standing& series, Interval usable, Range limits) {
  const auto feed = [this, id = series.id](Interval interval) { return source().readings(id, interval); };
  return {definition_.recipe, windows_, feed, usable, limits, context_.interrupts()};
}

Deriver::Plan Deriver::plan_new(const Standing& series, const Reach& reach, Instant horizon, std::int64_t last) {
  const Instant erased = marks_.surely_erased(series.key);
  Range limits{windows_.first_reaching(std::max(reach.first, erased)), last};
  // A series goes on from where it stands, though its first readings are gone or a source has joined it since.
  if (series.newest && erased != kBeginning) {
    limits.first = windows_.first_reaching(erased);
  } else if (series.newest && definition_.max_wait) {
    limits.first = std::min(limits.first, oldest(series));
  }
  Plan plan{timeline(series, {erased, horizon + kTick}, limits), limits};
  if (series.newest) plan.range.first = std::max(limits.first, *series.newest + 1);
  if (erased == kBeginning || plan.range.empty()) return plan;
  const auto intact = series.newest ? windows_.first_starting(erased) : plan.timeline.first_intact();
  plan.range.first = std::max(plan.range.first, intact.value_or(last + 1));
  return plan;
}

std::optional<Deriver::Plan> Deriver::plan_run(const Standing& series, Reach& found) {
  if (series.newest) {
    found = reach(series, Rigour::kGlance);
    if (!found.horizon || *found.horizon < windows_.awaited(*series.newest + 1)) return std::nullopt;
  }
  const bool first_is_past =
      series.newest && !definition_.recipe.borrows() && windows_.first_reaching(found.first) <= *series.newest + 1;
  found = reach(series, first_is_past ? Rigour::kLast : Rigour::kBoth);
  if (!found.horizon) return std::nullopt;
  return plan_new(series, found, *found.horizon, windows_.last_complete(*found.horizon));
}

std::int64_t Deriver::first_intact(const Standing& series) {
  if (series.erased == kBeginning || !series.newest) return INT64_MIN;
  const Range limits{windows_.first_reaching(series.erased), *series.newest};
  return timeline(series, {.from = series.erased}, limits).first_intact().value_or(*series.newest + 1);
}

std::int64_t Deriver::first_looked_back(const Standing& series) {
  const Instant from = shift(windows_.at(series.newest.value()).end, definition_.lookback.value(), -1);
  const std::int64_t first = windows_.first_reaching(std::max<Instant>(from, kFirstDay + std::chrono::years{2}));
  return windows_.at(first).end > from ? first : first + 1;
}

std::int64_t Deriver::derive(Timeline& on, Range range, Undecided undecided, const Emit& emit) {
  const Evaluate evaluate = [this](const Measured& window, std::span<OwnedValue> values) {
    formulas_.evaluate(window, source().others(), values);
  };
  return derive_windows(on, range, undecided, evaluate, emit, empty_windows_);
}

Changes Deriver::tracked_changes() {
  Changes changes;
  if (!definition_.track_changes) return changes;
  const Duration step = windows_.grid().step();
  Tracking(table_).read([&](Row note) {
    const std::optional<Instant> time = source().instant_of(note.back());
    if (!time) return;
    const std::uint32_t series = source().find(note);
    if (series >= changes.size()) changes.resize(series + 1);
    changes[series].push_back({*time, *time + kTick});
  });
  for (std::uint32_t series = 0; series < changes.size(); ++series) {
    if (changes[series].empty()) continue;
    // Retention's own deletions are noted too.
    const Instant erased = marks_.erased(source().key(series));
    std::erase_if(changes[series], [&](Interval change) { return change.from < erased; });
    coalesce(changes[series], step);
  }
  return changes;
}

Instant Deriver::needed_from(const Standing& series, std::span<const Interval> pending) {
  if (!series.newest) return kBeginning;
  const Range stored{oldest(series), *series.newest};
  Timeline line = timeline(series, {.from = series.erased}, stored);
  std::int64_t settled = *series.newest;
  if (definition_.lookback) settled = std::min(settled, first_looked_back(series) - 1);
  if (!pending.empty()) settled = std::min(settled, line.touched_by(pending.front()).first - 1);
  return std::min(line.needed_after(settled), pending.empty() ? kForever : pending.front().from);
}

}  // namespace almanac::derive
