// The windows of a report over the cells of its inputs. A value costs O(1) amortised, and a stretch of periods whose
// windows hold no cell costs one binary search.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/aggregation/timeline.h"
#include "timeseries/input_summary.h"
#include "timeseries/report_layout.h"

namespace almanac::timeseries {

// Its buckets are positions among those of all inputs.
class ReportTimeline final : public Timeline {
 public:
  // It takes the summaries' cells.
  ReportTimeline(const ReportDefinition& definition, ReportLayout& layout, const InputSummaries& summaries,
                 InterruptCheck& interrupts);

  // For the group at hand: a month for each fiscal end column, or 0 in a total whose groups disagree.
  void set_fiscal_ends(std::string months);

  PeriodRun periods() const override { return {0, static_cast<std::uint32_t>(layout_.periods.size())}; }
  std::string_view variant() const override { return fiscal_ends_; }
  CellList cells_of(std::size_t input, std::span<const std::uint32_t> groups, CellBuffer& room) override;
  StateRun reach(std::size_t input, CellList cells, PeriodRun periods) override;
  void find_periods(WindowKind window, std::size_t input, CellList cells, PeriodRun periods,
                    std::vector<std::uint32_t>& out) override;
  void evaluate(std::size_t call, AggregateStates& states, WindowKind window, CellList cells, PeriodList periods,
                std::span<Value> out, Arena& arena, InterruptCheck& interrupts) override;

 private:
  class CellCursor;

  std::span<const Interval> windows_of(std::size_t type, std::size_t input);
  CellCursor cursor_over(CellList cells, std::size_t input);
  Value balance_in_snapshot(std::size_t call, AggregateStates& states, CellList cells, Interval window) const;

  const ReportDefinition& definition_;
  ReportLayout& layout_;
  InterruptCheck& interrupts_;
  std::vector<Bucket> all_buckets_;  // in order
  std::vector<Instant> starts_;      // of those
  std::vector<CellIndex> indexes_;   // by input
  std::string fiscal_ends_;
  std::vector<std::span<const Interval>> windows_;  // by type and input; empty until they are needed

  SortedCells sorted_;
  std::vector<StateRun> runs_;
  // Of the cells of a plan.
  std::vector<Bucket> buckets_;
  std::vector<Day> reached_;
};

}  // namespace almanac::timeseries
