// The output rows of one line after another, worked out column by column in blocks of periods.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/aggregation/lines.h"
#include "timeseries/measure_demand.h"
#include "timeseries/report_timeline.h"

namespace almanac::timeseries {

class GroupRows {
 public:
  GroupRows(const ReportDefinition& definition, const MeasureDemand& demand, Lines& lines, ReportTimeline& timeline,
            InterruptCheck& interrupts);

  // For the line that `lines` is on.
  void open();
  // Moves to its next row.
  bool next();

  // The position of the row's period among the output periods.
  std::uint32_t period() const { return block_[row_]; }
  // Writes the value columns that the query uses, each at its own position.
  void write(std::span<Value> out);
  // In the first period type.
  Value value_of(const Measure& measure) { return lines_.evaluator().values(measure, 0)[row_]; }

  // By measure: is it not computed, though it might have kept a row that was dropped?
  const std::vector<bool>& missed() const { return missed_; }

 private:
  // Where a window of that kind holds cells of the line's own.
  struct PeriodsWithCells {
    WindowKind window;
    std::vector<std::uint32_t> periods = {};
  };

  void choose_periods();
  bool fill();
  Row column_values(std::size_t column);
  Value compared(const ReportColumn& column, Value value, Value base) const;
  bool has_cells(std::size_t column, std::uint32_t period) const;
  void mark_rows_to_keep();

  const ReportDefinition& definition_;
  const MeasureDemand& demand_;
  Lines& lines_;
  ReportTimeline& timeline_;
  InterruptCheck& interrupts_;
  std::vector<PeriodsWithCells> windows_;              // those of the keepers
  std::vector<std::vector<std::size_t>> own_windows_;  // among them, by column
  bool fills_periods_;                                 // as AskedPeriods has it
  std::size_t most_rows_;
  std::vector<bool> missed_;

  std::vector<std::uint32_t> periods_;  // in which the line may have a row
  std::size_t next_block_ = 0;

  PeriodList block_;
  std::vector<std::vector<Value>> changes_;  // by column; empty until they are needed
  std::vector<Row> shown_;                   // likewise
  std::vector<char> kept_;
  std::size_t row_ = 0;
};

}  // namespace almanac::timeseries
