#include "timeseries/report_timeline.h"

#include <algorithm>
#include <utility>

#include "timeseries/plan_windows.h"

namespace almanac::timeseries {
namespace {

Day first_day_of(std::uint32_t code) { return Bucket{code}.first_day(); }

}  // namespace

// Finds the cells of one window after another, in few steps where the windows move forward.
class ReportTimeline::CellCursor {
 public:
  // `reached` is for a plan: see days_reached().
  CellCursor(std::span<const std::uint32_t> buckets, std::span<const Day> reached)
      : buckets_(buckets), reached_(reached) {}

  StateRun advance(DayWindow window) {
    if (window.empty()) return {};
    const auto first_day = [&](std::uint32_t position) { return first_day_of(buckets_[position]); };
    if (reached_.empty()) {
      seek(run_.from, window.from, first_day);
    } else {
      seek(run_.from, window.from, [&](std::uint32_t position) { return reached_[position]; });
    }
    seek(run_.to, window.to, first_day);
    return run_.empty() ? StateRun{} : run_;
  }
  // The first cell that no window has left behind.
  std::uint32_t next_cell() const { return run_.from; }

 private:
  template <class DayAt>
  void seek(std::uint32_t& position, Day day, const DayAt& day_at) const {
    while (position > 0 && day_at(position - 1) >= day) --position;
    while (position < buckets_.size() && day_at(position) < day) ++position;
  }

  std::span<const std::uint32_t> buckets_;
  std::span<const Day> reached_;
  StateRun run_;
};

ReportTimeline::ReportTimeline(const ReportDefinition& definition, ReportLayout& layout,
                               const InputSummaries& summaries, InterruptCheck& interrupts)
    : definition_(definition),
      layout_(layout),
      interrupts_(interrupts),
      windows_(definition.types.size() * summaries.size()) {
  for (const std::unique_ptr<InputSummary>& summary : summaries)
    indexes_.emplace_back(std::move(summary->cells), summary->groups.size(), interrupts);
}

void ReportTimeline::set_fiscal_ends(std::string months) {
  if (months != fiscal_ends_) std::ranges::fill(windows_, std::span<const DayWindow>());
  fiscal_ends_ = std::move(months);
}

std::span<const DayWindow> ReportTimeline::windows_of(std::size_t type, std::size_t input) {
  std::span<const DayWindow>& known = windows_[type * indexes_.size() + input];
  if (!known.empty()) return known;
  const std::optional<std::size_t> column = definition_.types[type].fiscal_column();
  return known = layout_.windows[input].of(type, column ? fiscal_ends_[*column] : 0, interrupts_);
}

ReportTimeline::CellCursor ReportTimeline::cursor_over(CellList cells, std::size_t input) {
  if (!definition_.inputs[input].is_plan) return {cells.buckets, {}};
  buckets_.clear();
  for (const std::uint32_t code : cells.buckets) buckets_.push_back({code});
  days_reached({buckets_, cells.states}, reached_);
  return {cells.buckets, reached_};
}

CellList ReportTimeline::cells_of(std::size_t input, std::span<const std::uint32_t> groups, CellBuffer& room) {
  room.clear();
  for (const std::uint32_t group : groups) {
    interrupts_.poll();
    const GroupCells own = indexes_[input].of(group);
    for (const Bucket bucket : own.buckets) room.buckets.push_back(bucket.code);
    if (groups.size() == 1) return {room.buckets, own.numbers};
    room.states.insert(room.states.end(), own.numbers.begin(), own.numbers.end());
  }
  if (std::ranges::is_sorted(room.buckets)) return room.list();
  sorted_.assign(room.list(), room.buckets);
  std::ranges::copy(sorted_.all().buckets, room.buckets.begin());
  std::ranges::copy(sorted_.all().states, room.states.begin());
  return room.list();
}

StateRun ReportTimeline::reach(std::size_t input, CellList cells, PeriodRun periods) {
  DayWindow days{};
  for (std::size_t type = 0; type < definition_.types.size(); ++type) {
    for (const DayWindow window : windows_of(type, input).subspan(periods.from, periods.to - periods.from))
      days.cover(window);
  }
  if (definition_.inputs[input].is_plan || definition_.looks_back(input)) days.from = kAllDays.from;
  const auto position = [&](Day day) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(cells.buckets, day, {}, first_day_of) -
                                      cells.buckets.begin());
  };
  return {position(days.from), position(days.to)};
}

// No window can hold a cell before its end has passed the first cell that no window has left behind.
void ReportTimeline::find_periods(WindowKind window, std::size_t input, CellList cells, PeriodRun periods,
                                  std::vector<std::uint32_t>& out) {
  const std::span<const DayWindow> windows = windows_of(definition_.type_of(window), input).first(periods.to);
  CellCursor cursor = cursor_over(cells, input);
  for (std::uint32_t period = periods.from; period < periods.to && cursor.next_cell() < cells.size();) {
    if (!cursor.advance(windows[period]).empty()) {
      out.push_back(period++);
    } else if (cursor.next_cell() < cells.size()) {
      const Day day = first_day_of(cells.buckets[cursor.next_cell()]);
      const std::span<const DayWindow> later = windows.subspan(++period);
      period += static_cast<std::uint32_t>(std::ranges::upper_bound(later, day, {}, &DayWindow::to) - later.begin());
    }
  }
}

void ReportTimeline::evaluate(std::size_t call, AggregateStates& states, WindowKind window, CellList cells,
                              PeriodList periods, std::span<Value> out, Arena& arena, InterruptCheck& interrupts) {
  const AggregateCall& aggregate = definition_.measures.calls()[call];
  const std::span<const DayWindow> windows = windows_of(definition_.type_of(window), aggregate.input);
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
  for (const std::uint32_t period : periods) chosen.push_back(windows[period]);
  PlanWindows({buckets_, cells.states}, runs_, chosen, interrupts)
      .evaluate(*aggregate.function, states, out, arena, interrupts);
}

// A cell holds the balance of its own first or last time, which counts only if that is the whole input's.
Value ReportTimeline::balance_in_snapshot(std::size_t call, AggregateStates& states, CellList cells,
                                          DayWindow window) const {
  const std::size_t input = definition_.measures.calls()[call].input;
  const std::optional<Snapshot> snapshot =
      layout_.times[input].snapshots.at(*definition_.snapshot_edges[call], window, definition_.inputs[input].is_plan);
  if (!snapshot) return {};
  const auto found = std::ranges::lower_bound(cells.buckets, snapshot->bucket.code);
  if (found == cells.buckets.end()) return {};
  const StateId cell = cells.states[static_cast<std::size_t>(found - cells.buckets.begin())];
  return states.time_of(cell) == snapshot->time ? states.finalize(cell) : Value{};
}

}  // namespace almanac::timeseries
