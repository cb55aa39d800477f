// The arguments of the aggregate calls that a query uses, kept for each row, and states to put them in. For operators
// that learn only after the scan which rows belong together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "engine/aggregation/aggregation.h"

namespace almanac {

class KeptArguments {
 public:
  // The measures' columns in the result begin at `first_column`.
  KeptArguments(const MeasureSet& set, std::size_t first_column, const LeadingColumns& leading,
                ExecutionContext& context);

  ArgumentReader& reader() { return aggregation_.reader(); }
  // Those of the set's measures, and of its calls, that the query needs.
  const std::vector<bool>& used_measures() const { return used_measures_; }
  const std::vector<std::size_t>& calls() const { return calls_; }
  // Has one state, kState.
  AggregateStates& states(std::size_t call) const { return *aggregation_.states(call); }
  static constexpr StateId kState = 0;

  // Scans the input. take(cells, row) gets the leading cells of each row that passes `where`, with its place in the
  // reader's batch, and says whether to keep it. Rows are numbered in the order in which they are kept.
  template <class Take>
  void scan(const Take& take) {
    scan_batches([&](const Batch& batch) {
      read([&](std::uint32_t row) {
        batch.get(row, leading_cells_);
        return take(Row(leading_cells_), row);
      });
    });
  }
  // The same for a caller that takes its cells from the batches. The sink must call read(), which returns the kept
  // rows.
  void scan_batches(const BatchSink& sink);
  template <class Take>
  SelectionVector read(const Take& take) {
    const bool are_selected = reader().select(rows_);
    keep_rows_if(rows_, [&](std::uint32_t row) {
      if ((!are_selected && !reader().passes(row)) || !take(row)) return false;
      reader().read(row, {});
      return true;
    });
    keep(rows_);
    return rows_;
  }
  // Puts the kept rows that `places` number into the call's state.
  void update(std::size_t call, std::span<const RowPlace> places);

 private:
  // A deque, since it grows with no copy. Calls with the same first argument share one.
  struct KeptColumn {
    std::size_t call;
    bool is_key;
    std::deque<Value> cells = {};
  };
  struct KeptCall {
    const KeptColumn* values = nullptr;  // null for a constant
    const KeptColumn* keys = nullptr;
  };

  void keep(std::span<const std::uint32_t> rows);
  void check_distinct_values();

  const MeasureSet& set_;
  ExecutionContext& context_;
  std::vector<Value> leading_cells_;
  std::vector<std::uint32_t> rows_;  // of the batch at hand
  std::vector<bool> used_measures_;
  Aggregation aggregation_;
  std::vector<std::size_t> calls_;
  std::deque<KeptColumn> columns_;
  std::vector<KeptCall> kept_;  // by call
  Arena bytes_;
  std::vector<Value> values_;
  std::vector<Value> keys_;
};

}  // namespace almanac
