// The output rows of one group after another. A value costs O(1) amortised, and a stretch of blank rows that are
// dropped costs one binary search.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/aggregation/measure_evaluator.h"
#include "timeseries/plan_windows.h"
#include "timeseries/report_groups.h"
#include "timeseries/report_layout.h"

namespace almanac::timeseries {

class GroupRows {
 public:
  GroupRows(const ReportDefinition& definition, ReportLayout& layout, const ReportGroups& groups,
            ExecutionContext& context);
  GroupRows(const GroupRows&) = delete;
  GroupRows& operator=(const GroupRows&) = delete;

  // `dimensions` must last until the next call.
  void open(std::uint32_t group, Row dimensions);
  // Moves to the group's next row.
  bool next();

  // The position of the row's period among the output periods.
  std::size_t period() const { return periods_[row_]; }
  // Writes the value columns that the query uses, each at its own position.
  void write(std::span<Value> out) const {
    for (const std::size_t column : shown_) out[column] = columns_[column][row_];
  }

 private:
  // One period type's way through one input's cells.
  struct TypeCursor {
    std::size_t type;
    std::size_t input;
    bool keeps_row = false;
    std::span<const DayWindow> windows = {};
    StateRun run = {};
    std::vector<StateRun> runs = {};  // for the rows of the block
    std::optional<PlanWindows> plan = {};
  };
  struct InputCells {
    GroupCells cells;
    std::vector<Day> reached;  // in a plan: see days_reached()
  };

  TypeCursor& cursor_of(std::size_t type, std::size_t input) { return cursors_[type * inputs_.size() + input]; }
  bool fill();
  void choose_rows();
  StateRun advance(TypeCursor& cursor, std::size_t period) const;
  std::size_t next_period_with_cells(std::size_t after) const;
  Row call_values(std::size_t call, std::size_t type);
  Value balance_in_snapshot(std::size_t call, BalanceEdge edge, DayWindow window) const;
  Row measure_values(std::size_t measure, std::size_t type);
  Row column_values(std::size_t column);
  Value compared(const ReportColumn& column, Value value, Value base) const;
  bool has_cells(std::size_t type, std::size_t row);
  void mark_rows_to_keep();

  const ReportDefinition& definition_;
  ReportLayout& layout_;
  const ReportGroups& groups_;
  InterruptCheck& interrupts_;
  std::vector<std::size_t> shown_;
  // The columns in which a value keeps a row, the shown ones first. If there are none, all rows stay.
  std::vector<std::size_t> keepers_;
  std::vector<TypeCursor> cursors_;
  std::vector<TypeCursor*> moving_;  // those that some wanted column needs
  std::size_t most_rows_;

  Row dimensions_;
  std::vector<InputCells> inputs_;
  std::size_t next_period_;

  // A block of rows, worked out column by column. Each list of values is empty until it is needed.
  std::vector<std::size_t> periods_;
  std::vector<std::vector<Value>> calls_;     // by call and type
  std::vector<std::vector<Value>> formulas_;  // by measure and type
  std::vector<std::vector<Value>> changes_;   // by column
  std::vector<Row> columns_;
  Arena bytes_;
  std::vector<char> kept_;
  std::size_t row_ = 0;

  MeasureEvaluator evaluator_;
  std::size_t evaluated_type_ = 0;
  std::size_t evaluated_row_ = 0;
};

}  // namespace almanac::timeseries
