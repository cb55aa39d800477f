#include "timeseries/report_timeline.h"

#include <algorithm>
#include <utility>

#include "timeseries/plan_windows.h"

namespace almanac::timeseries {

// Finds the cells of one window after another, in few steps where the windows move forward.
class ReportTimeline::CellCursor {
 public:
  // `reached` is for a plan: see days_reached().
  CellCursor(std::span<const std::uint32_t> buckets, std::span<const Instant> starts, std::span<const Day> reached)
      : buckets_(buckets), starts_(starts), reached_(reached) {}

  StateRun advance(Interval window) {
    if (window.empty()) return {};
    const auto start = [&](std::uint32_t position) { return starts_[buckets_[position]]; };
    if (reached_.empty()) {
      seek(run_.from, window.from, start);
    } else {
      seek(run_.from, window.from, [&](std::uint32_t position) { return reached_[position]; });
    }
    seek(run_.to, window.to, start);
    return run_.empty() ? StateRun{} : run_;
  }
  // The first cell that no window has left behind.
  std::uint32_t next_cell() const { return run_.from; }

 private:
  template <class TimeAt>
  void seek(std::uint32_t& position, Instant time, const TimeAt& time_at) const {
    while (position > 0 && time_at(position - 1) >= time) --position;
    while (position < buckets_.size() && time_at(position) < time) ++position;
  }

  std::span<const std::uint32_t> buckets_;
  std::span<const Instant> starts_;
  std::span<const Day> reached_;
  StateRun run_;
};

ReportTimeline::ReportTimeline(const ReportDefinition& definition, ReportLayout& layout,
                               const InputSummaries& summaries, InterruptCheck& interrupts)
    : definition_(definition),
      layout_(layout),
      interrupts_(interrupts),
      windows_(definition.types.size() * summaries.size()) {
  for (const std::unique_ptr<InputSummary>& summary : summaries) {
    for (std::uint32_t i = 0; i < summary->cells.bucket_count(); ++i) all_buckets_.push_back(summary->cells.bucket(i));
  }
  std::ranges::sort(all_buckets_, {}, &Bucket::code);
  for (const Bucket bucket : all_buckets_) starts_.push_back(bucket.start());
  for (const std::unique_ptr<InputSummary>& summary : summaries)
    indexes_.emplace_back(std::move(summary->cells), summary->groups.size(), all_buckets_, interrupts);
}

void ReportTimeline::set_fiscal_ends(std::string months) {
  if (months != fiscal_ends_) std::ranges::fill(windows_, std::span<const Interval>());
  fiscal_ends_ = std::move(months);
}

std::span<const Interval> ReportTimeline::windows_of(std::size_t type, std::size_t input) {
  std::span<const Interval>& known = windows_[type * indexes_.size() + input];
  if (!known.empty()) return known;
  const std::optional<std::size_t> column = definition_.types[type].fiscal_column();
  return known = layout_.windows[input].of(type, column ? fiscal_ends_[*column] : 0, interrupts_);
}

ReportTimeline::CellCursor ReportTimeline::cursor_over(CellList cells, std::size_t input) {
  if (!definition_.inputs[input].is_plan) return {cells.buckets, starts_, {}};
  buckets_.clear();
  for (const std::uint32_t position : cells.buckets) buckets_.push_back(all_buckets_[position]);
  days_reached({buckets_, cells.states}, reached_);
  return {cells.buckets, starts_, reached_};
}

CellList ReportTimeline::cells_of(std::size_t input, std::span<const std::uint32_t> groups, CellBuffer& room) {
  if (groups.size() == 1) return indexes_[input].of(groups[0]);
  room.clear();
  for (const std::uint32_t group : groups) {
    interrupts_.poll();
    const CellList own = indexes_[input].of(group);
    room.buckets.insert(room.buckets.end(), own.buckets.begin(), own.buckets.end());
    room.states.insert(room.states.end(), own.states.begin(), own.states.end());
  }
  if (std::ranges::is_sorted(room.buckets)) return room.list();
  sorted_.assign(room.list(), room.buckets);
  std::ranges::copy(sorted_.all().buckets, room.buckets.begin());
  std::ranges::copy(sorted_.all().states, room.states.begin());
  return room.list();
}

StateRun ReportTimeline::reach(std::size_t input, CellList cells, PeriodRun periods) {
  Interval all{kForever, kBeginning};
  for (std::size_t type = 0; type < definition_.types.size(); ++type) {
    for (const Interval window : windows_of(type, input).subspan(periods.from, periods.to - periods.from)) {
      if (!window.empty()) all = {std::min(all.from, window.from), std::max(all.to, window.to)};
    }
  }
  if (all.empty()) return {};
  if (definition_.inputs[input].is_plan || definition_.looks_back(input)) all.from = kBeginning;
  const auto position = [&](Instant time) {
    const auto start = [&](std::uint32_t bucket) { return starts_[bucket]; };
    return static_cast<std::uint32_t>(std::ranges::lower_bound(cells.buckets, time, {}, start) - cells.buckets.begin());
  };
  return {position(all.from), position(all.to)};
}

// No window can hold a cell before its end has passed the first cell that no window has left behind.
void ReportTimeline::find_periods(WindowKind window, std::size_t input, CellList cells, PeriodRun periods,
                                  std::vector<std::uint32_t>& out) {
  const std::span<const Interval> windows = windows_of(definition_.type_of(window), input).first(periods.to);
  CellCursor cursor = cursor_over(cells, input);
  for (std::uint32_t period = periods.from; period < periods.to && cursor.next_cell() < cells.size();) {
    if (!cursor.advance(windows[period]).empty()) {
      out.push_back(period++);
    } else if (cursor.next_cell() < cells.size()) {
      const Instant start = starts_[cells.buckets[cursor.next_cell()]];
      const std::span<const Interval> later = windows.subspan(++period);
      period += static_cast<std::uint32_t>(std::ranges::upper_bound(later, start, {}, &Interval::to) - later.begin());
    }
  }
}

void ReportTimeline::evaluate(std::size_t call, AggregateStates& states, WindowKind window, CellList cells,
                              PeriodList periods, std::span<Value> out, Arena& arena, InterruptCheck& interrupts) {
  const AggregateCall& aggregate = definition_.measures.calls()[call];
  const std::span<const Interval> windows = windows_of(definition_.type_of(window), aggregate.input);
  if (definition_.snapshot_edges[call]) {
    for (std::size_t row = 0; row < periods.size(); ++row)
      out[row] = balance_in_snapshot(call, states, cells, windows[periods[row]]);
    return;
  }
  CellCursor cursor = cursor_over(cells, aggregate.input);
  runs_.resize(periods.size());
  for (std::size_t row = 0; row < periods.size(); ++row) runs_[row] = cursor.advance(windows[periods[row]]);
  if (!definition_.inputs[aggregate.input].is_plan) return states.evaluate(cells.states, runs_, out, arena, interrupts);
  std::vector<DayWindow> chosen;
  chosen.reserve(periods.size());
  for (const std::uint32_t period : periods) chosen.push_back(days_met(windows[period]));
  PlanWindows({buckets_, cells.states}, runs_, chosen, interrupts)
      .evaluate(*aggregate.function, states, out, arena, interrupts);
}

// A cell holds the balance of its own first or last time, which counts only if that is the whole input's.
Value ReportTimeline::balance_in_snapshot(std::size_t call, AggregateStates& states, CellList cells,
                                          Interval window) const {
  const std::size_t input = definition_.measures.calls()[call].input;
  const std::optional<Snapshot> snapshot =
      layout_.times[input].snapshots.at(*definition_.snapshot_edges[call], window, definition_.inputs[input].is_plan);
  if (!snapshot) return {};
  const auto found = std::ranges::lower_bound(cells.buckets, snapshot->bucket.code, {},
                                              [&](std::uint32_t bucket) { return all_buckets_[bucket].code; });
  if (found == cells.buckets.end()) return {};
  const StateId cell = cells.states[static_cast<std::size_t>(found - cells.buckets.begin())];
  return states.time_of(cell) == snapshot->time ? states.finalize(cell) : Value{};
}

}  // namespace almanac::timeseries
