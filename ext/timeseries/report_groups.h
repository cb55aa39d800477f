// The groups of a report: those of all its inputs, and then the subtotals. A subtotal's cells are combined from those
// of the groups under it, so a cube costs nothing per row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "timeseries/input_summary.h"

namespace almanac::timeseries {

class ReportGroups {
 public:
  ReportGroups(const ReportDefinition& definition, InputSummaries summaries, InterruptCheck& interrupts);

  std::uint32_t size() const { return direct_ + listed_.size(); }
  // Writes the group's dimensions and other columns, and returns its GROUPING mask. It may use one value more of `out`.
  std::uint64_t describe(std::uint32_t group, std::span<Value> out) const;
  // 0 in a subtotal whose groups disagree.
  int fiscal_end(std::uint32_t group, std::size_t column) const;

  GroupCells cells(std::uint32_t group, std::size_t input) const;
  AggregateStates& states(std::size_t call) const;

 private:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  // An input numbers its own groups, and after them its subtotals.
  struct InputGroups {
    std::uint32_t count = 0;
    std::vector<std::uint32_t> of_listed = {};
    CellIndex cells = {};
  };

  std::uint32_t list(std::size_t input, std::uint32_t own, Row dimensions, std::uint64_t mask);
  std::uint32_t own_number(std::uint32_t group, std::size_t input) const;
  void add_subtotals(std::size_t input, std::uint64_t mask, StateId detail_cells, InterruptCheck& interrupts);
  void share_fiscal_ends(std::uint32_t detail, std::uint32_t total);

  const ReportDefinition& definition_;
  InputSummaries summaries_;
  std::vector<InputGroups> inputs_;
  std::uint32_t direct_ = 0;   // the groups of an only input are the report's first, as they are
  Groups listed_;              // the rest, by their dimensions and mask
  std::uint32_t details_ = 0;  // how many come before the subtotals
  std::vector<Value> key_;
};

}  // namespace almanac::timeseries
