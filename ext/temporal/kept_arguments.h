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
  KeptArguments(const MeasureSet& set, std::size_t first_column, LeadingColumns leading, ExecutionContext& context);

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
    std::vector<std::uint32_t> kept;
    reader().scan([&](const Batch& batch) {
      kept.clear();
      for (std::uint32_t row = 0; row < batch.size(); ++row) {
        if (!reader().passes(row)) continue;
        batch.get(row, leading_cells_);
        if (!take(Row(leading_cells_), row)) continue;
        reader().read(row, {});
        kept.push_back(row);
      }
      keep(kept);
    });
    check_distinct_values();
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
