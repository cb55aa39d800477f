// The second stage of squash and timeseries: the measures of one line, in any context, from the states of its cells.
//
// Values are worked out for many periods at once, and only when they are asked for. Those of a total that several lines
// lift to are worked out once, for all periods. A PER goes through its keys with a frame of its own, each key for just
// the periods in which it has rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/aggregation/cell_finder.h"
#include "engine/aggregation/key_aggregate.h"
#include "engine/aggregation/measure_evaluator.h"

namespace almanac {

class TermEvaluator {
 public:
  // Measures are evaluated for `types` kinds of column.
  TermEvaluator(const MeasureSet& set, CellFinder& cells, Timeline& timeline, std::size_t types,
                ExecutionContext& context);
  TermEvaluator(const TermEvaluator&) = delete;
  TermEvaluator& operator=(const TermEvaluator&) = delete;
  ~TermEvaluator();

  // For the scope that the CellFinder is on. Both must last until the next call, and so do the values.
  void start(Row dimensions, PeriodList periods);
  // One value for each period.
  Row values(const Measure& measure, std::size_t type);
  // For an operator with no time: writes each of the `wanted` measures at its position.
  void write(const std::vector<bool>& wanted, std::span<Value> out);
  void forget_totals();

 private:
  struct Frame;

  // The cells of a call whose buckets were last combined.
  struct CombinedCells {
    std::uint64_t start = 0;
    std::span<const StateId> source = {};
    CellList cells = {};
    CellBuffer room = {};
  };

  Frame& frame_at(std::size_t depth);
  Row term_values(Frame& frame, std::size_t number, std::size_t type);
  bool is_worth_keeping(const Term& term);
  void look_up(std::size_t number, std::size_t type, PeriodList periods, std::span<Value> out);
  void compute(std::size_t number, std::size_t type, PeriodList periods, std::span<Value> out, Arena& arena);
  void compute_call(const Term& term, std::size_t type, PeriodList periods, std::span<Value> out, Arena& arena);
  void compute_per(std::size_t number, std::size_t type, PeriodList periods, std::span<Value> out, Arena& arena);
  CellList cells_of(const Term& term);
  std::vector<std::uint32_t> keys_of(const Term& per);
  void find_periods_of_key(const Term& per, std::size_t type, PeriodList among, Frame& frame);
  void find_periods(const Term& term, std::size_t type, PeriodRun among, std::vector<std::uint32_t>& out);
  Value key_named(const std::string& name);

  const MeasureSet& set_;
  const Terms& terms_;
  CellFinder& cells_;
  Timeline& timeline_;
  std::size_t types_;
  ExecutionContext& context_;

  Row dimensions_;
  std::uint64_t starts_ = 0;
  std::vector<std::unique_ptr<Frame>> frames_;  // the line's, and one for each depth of PER
  // Of the PERs at work, from the outermost in.
  std::vector<std::uint32_t> keys_;
  std::vector<std::size_t> splits_;
  std::vector<CombinedCells> combined_;                 // by call
  std::map<std::size_t, KeyAggregate> key_aggregates_;  // by term

  // The values of shared totals: for each, the periods in which it has cells, and its values there.
  struct KeptTotal {
    std::size_t from = 0;
    std::size_t to = 0;
  };
  KeyTable total_numbers_;
  std::vector<KeptTotal> totals_;
  std::deque<std::uint32_t> total_periods_;
  std::deque<Value> total_values_;
  Arena total_bytes_;
  std::string total_name_;
};

}  // namespace almanac
