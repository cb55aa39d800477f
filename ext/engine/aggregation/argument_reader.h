// Reads one input of a MeasureSet. For each batch a driver calls start(), then for each row passes() and read(), and
// then takes the arguments().
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/aggregation/measure_set.h"
#include "engine/formulas/call_arguments.h"
#include "engine/formulas/sql_calls.h"
#include "engine/scan/execution_context.h"

namespace almanac {

// The columns that a driver wants at the start of each scanned row, and how many of them name the row in messages.
struct LeadingColumns {
  std::vector<std::size_t> columns;
  std::size_t naming;
  std::vector<NodeId> conditions = {};  // those of MeasureSet::add_condition() that it will test
};

class ArgumentReader {
 public:
  // `wanted` is by call; those of other inputs are passed over.
  ArgumentReader(const MeasureSet& set, std::size_t input, const std::vector<bool>& wanted,
                 const LeadingColumns& leading, ExecutionContext& context);

  // The scan that gives the batches. A driver may ask for more order, or add a condition.
  ScanRequest& request() { return request_; }
  // It calls start() for the sink, but not for its lanes, which have readers of their own.
  void scan(const BatchSink& sink);
  // For the reader of a lane, which may only start(), select() and give batch_arguments().
  void follow(ArgumentReader& leader) { rows_.follow(leader.rows_); }
  // For a driver that runs the scan itself: hold this while rows are fetched.
  ViewArguments bind_parameters() const { return ViewArguments(rows_.parameters()); }

  // The batch must last as long as its arguments are used.
  void start(const Batch& batch);
  // Keeps those of the rows that meet `where`. False if they must be tested one by one, since that may raise something.
  bool select(std::vector<std::uint32_t>& rows) { return !input_.where || rows_.select(*input_.where, rows); }
  // Does the row meet `where`?
  bool passes(std::size_t row) { return meets(row, input_.where); }
  // Does it meet all of it but the slicers?
  bool counts_for_extent(std::size_t row) { return meets(row, input_.extent_where); }
  bool select_for_extent(std::vector<std::uint32_t>& rows) {
    return !input_.extent_where || rows_.select(*input_.extent_where, rows);
  }
  // Nothing for NULL.
  std::optional<bool> test(std::size_t row, NodeId condition) { return rows_.test(row, condition); }
  void read(std::size_t row, RowPlace place) { arguments_.read(row, place); }
  // Does read() do anything for this batch? And might it warn or throw?
  bool needs_rows() const { return arguments_.needs_rows(); }
  bool may_raise() const { return arguments_.may_raise(); }
  // For a driver that keeps the arguments of many batches side by side.
  void give_all_keys() { arguments_.leave_out_plain_keys(false); }
  // They hold nothing useful for the rows that were not read.
  AggregateInput arguments(std::size_t call) const { return arguments_.of(numbers_[call]); }
  AggregateBatch batch_arguments(std::size_t call) const { return arguments_.batch_of(numbers_[call]); }

  // The batch's cells of time_zone_column, and one of them. Empty, and NULL, without that option.
  Row zones() const { return rows_.zones(); }
  Value zone(std::size_t row) const { return input_.zone_column ? zones()[row] : Value{}; }

  // For messages about a row of the batch. It lasts until the next call.
  RowKey key(std::size_t row) { return rows_.key(row); }

 private:
  bool meets(std::size_t row, std::optional<NodeId> condition) {
    return !condition || test(row, *condition).value_or(false);
  }

  const MeasuredInput& input_;
  ExecutionContext& context_;
  ScanRequest request_;
  RowEvaluator rows_;
  CallArguments arguments_;
  std::vector<std::size_t> numbers_;  // in arguments_, by call
};

}  // namespace almanac
