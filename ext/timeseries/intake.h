// The one scan of the input, and what is kept of it: the groups and their cells.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/aggregation/other_columns.h"
#include "engine/execution/execution_context.h"
#include "timeseries/cells.h"
#include "timeseries/definition.h"
#include "timeseries/timeline.h"
#include "values/arena.h"
#include "values/key.h"
#include "values/row_store.h"
#include "values/value_numbers.h"

namespace almanac::timeseries {

// The detail groups are numbered first, as they are seen, and then the subtotals.
class Intake {
 public:
  Intake(const Definition& definition, ExecutionContext& context, Timeline& timeline);

  Extent extent() const { return extent_; }
  Cells& cells() { return cells_; }
  std::uint32_t groups() const { return details_.size() + totals_.size(); }

  // Writes the group's dimensions and other columns, and returns its GROUPING mask. It may use one value more of `out`.
  std::uint64_t describe(std::uint32_t group, std::span<Value> out) const;
  // One per fiscal end column; 0 in a subtotal whose groups disagree.
  std::span<const std::uint8_t> fiscal_ends(std::uint32_t group) const {
    const std::size_t columns = definition_.fiscal_end_columns.size();
    return std::span(fiscal_ends_).subspan(group * columns, columns);
  }

 private:
  // Rows wait here until there are enough for their look-ups to overlap. Their dimensions wait in details_.
  struct Waiting {
    Arena bytes;
    std::vector<Value> constants;  // row after row: the other columns and the fiscal ends
    std::size_t rows = 0;
    std::size_t size = 0;  // roughly, in bytes
    // Only of the rows that some window holds. Until the batch is added, a place's `group` is its row.
    std::vector<Cells::Place> places;
    std::vector<Instant> times;
    std::vector<std::vector<Value>> sources;

    Value keep(Value value) {
      size += value.size();
      return bytes.keep(value);
    }
    void clear();
  };

  void take(Row row);
  void add_waiting();
  void take_constants(std::span<const std::uint32_t> row_groups);
  void take_fiscal_ends(std::uint32_t group, Row cells, RowKey key);
  void add_subtotals(InterruptCheck& interrupts);
  void share_fiscal_ends(std::uint32_t detail, std::uint32_t total);

  const Definition& definition_;
  Diagnostics& diagnostics_;
  Timeline& timeline_;
  Window reach_;
  bool minds_times_;
  std::vector<std::string> dimension_names_;

  Waiting waiting_;
  Groups details_;
  RowStore totals_;  // the dimensions, and then the mask
  OtherValues others_;
  std::vector<std::uint8_t> fiscal_ends_;
  std::vector<std::optional<ValueNumbers>> counted_;  // by source
  Cells cells_;
  Extent extent_;
};

}  // namespace almanac::timeseries
