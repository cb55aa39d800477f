#include "timeseries/plan_windows.h"

#include <algorithm>
#include <cassert>
#include <chrono>

#include "aggregate/sum.h"

namespace almanac::timeseries {

void days_reached(GroupCells cells, std::vector<Day>& out) {
  out.clear();
  for (const Bucket bucket : cells.buckets)
    out.push_back(std::max(bucket.days().to - kOneDay, out.empty() ? kFirstDay : out.back()));
}

PlanWindows::PlanWindows(GroupCells cells, std::span<const StateRun> runs, std::span<const DayWindow> windows,
                         InterruptCheck& interrupts)
    : cells_(cells), listed_(cells.numbers.begin(), cells.numbers.end()) {
  assert(runs.size() == windows.size());
  std::uint32_t longest = 1;
  for (const Bucket bucket : cells.buckets) longest = std::max(longest, bucket.length());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    interrupts.poll();
    add(runs[i], windows[i], longest);
  }
}

void PlanWindows::add(StateRun run, DayWindow window, std::uint32_t longest) {
  const auto days_held = [&](std::uint32_t position) {
    const DayWindow days = cells_.buckets[position].days();
    return (std::min(days.to, window.to) - std::max(days.from, window.from)).count();
  };
  const auto share = [&](std::uint32_t position) {
    if (days_held(position) > 0) shares_.push_back({met_.size(), position, days_held(position)});
  };
  const std::size_t earlier_shares = shares_.size();
  StateRun whole = run;
  for (; !whole.empty() && cells_.buckets[whole.from].first_day() < window.from; ++whole.from) share(whole.from);
  const bool has_gaps = shares_.size() - earlier_shares < whole.from - run.from;
  begun_.push_back(whole);

  const Day safely_whole = window.to - std::chrono::days{longest};
  for (std::uint32_t end = run.to; end > whole.from && cells_.buckets[end - 1].first_day() > safely_whole; --end) {
    if (cells_.buckets[end - 1].days().to > window.to) whole.to = end - 1;
  }
  for (std::uint32_t position = whole.to; position < run.to; ++position) share(position);
  whole_.push_back(whole);

  if (!has_gaps) return met_.push_back(run);
  const auto from = static_cast<std::uint32_t>(listed_.size());
  for (std::uint32_t position = run.from; position < run.to; ++position) {
    if (days_held(position) > 0) listed_.push_back(cells_.numbers[position]);
  }
  met_.push_back({from, static_cast<std::uint32_t>(listed_.size())});
}

void PlanWindows::evaluate(const AggregateFunction& function, AggregateStates& states, std::span<Value> out,
                           Arena& arena, InterruptCheck& interrupts) const {
  if (function.looks_back) return states.evaluate(cells_.numbers, begun_, out, arena, interrupts);
  const bool is_spread_over_days = function.name == "sum" || function.name == "total";
  if (!is_spread_over_days) return states.evaluate(listed_, met_, out, arena, interrupts);
  states.evaluate(cells_.numbers, whole_, out, arena, interrupts);
  auto share = shares_.begin();
  for (std::size_t window = 0; window < out.size(); ++window) {
    Sum sum;
    if (!out[window].is_null()) sum.add(out[window]);
    for (; share != shares_.end() && share->window == window; ++share) {
      const Value all = states.finalize(cells_.numbers[share->position]);
      const std::uint32_t length = cells_.buckets[share->position].length();
      if (all.is_null()) continue;
      sum.add(share->days == length ? all : Value::of_real(all.number() * static_cast<double>(share->days) / length));
    }
    out[window] = sum.count() == 0 ? Value{} : sum.real_total();
  }
}

}  // namespace almanac::timeseries
