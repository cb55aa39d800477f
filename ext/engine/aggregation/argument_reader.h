// Makes the arguments of aggregate calls from the rows of one input. For each batch a driver calls start(), then for
// each row passes() and read(), and then takes the arguments(). Whole columns are computed at once where no cell is in
// doubt. Otherwise rows are read one by one, so that warnings and errors come in input order, however the input is cut
// into batches.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "aggregate/sort_key.h"
#include "engine/aggregation/measure_set.h"
#include "engine/aggregation/sql_calls.h"
#include "engine/execution/execution_context.h"
#include "measures/column_evaluator.h"
#include "measures/evaluator.h"
#include "values/batch.h"
#include "values/key.h"

namespace almanac {

// The columns that a driver wants at the start of each scanned row, and how many of them name the row in messages.
struct LeadingColumns {
  std::vector<std::size_t> columns;
  std::size_t naming;
  std::vector<NodeId> conditions = {};  // those of MeasureSet::add_condition() that it will test
};

class ArgumentReader final : FormulaEvaluator {
 public:
  // `wanted` is by call; those of other inputs are passed over.
  ArgumentReader(const MeasureSet& set, std::size_t input, const std::vector<bool>& wanted, LeadingColumns leading,
                 ExecutionContext& context);
  ArgumentReader(const ArgumentReader&) = delete;
  ArgumentReader& operator=(const ArgumentReader&) = delete;

  // The scan that gives the batches. A driver may ask for more order, or add a condition.
  ScanRequest& request() { return request_; }
  void scan(const BatchSink& sink);
  // For a driver that runs the scan itself: hold this while rows are fetched.
  ViewArguments bind_parameters() const { return ViewArguments(parameters_); }

  // The batch must last as long as its arguments are used.
  void start(const Batch& batch);
  // Does the row meet `where`?
  bool passes(std::size_t row) { return !where_ || test(row, *where_).value_or(false); }
  // Nothing for NULL.
  std::optional<bool> test(std::size_t row, NodeId condition) {
    const Value* column = columns_.values(condition);
    const Value truth = column != nullptr ? column[row] : value_at(row, condition);
    return truth.is_null() ? std::nullopt : std::optional(operations::is_true(truth));
  }
  void read(std::size_t row, RowPlace place) {
    if (!places_.empty()) places_[row] = place;
    if (reads_rows_) read_row(row);
  }
  // They hold nothing useful for the rows that were not read.
  AggregateInput arguments(std::size_t call) const;

  // For messages about a row of the batch. It lasts until the next call.
  RowKey key(std::size_t row);

 private:
  struct ValueColumn {
    NodeId node;
    std::vector<Value> buffer = {};
    std::span<const Value> values = {};
  };
  struct KeyColumn {
    const AggregateCall* call;
    std::size_t value_column;
    SortTerm term;
    std::vector<Value> keys = {};
    // For sum_once: the first value of each key.
    KeyTable seen = {};
    std::vector<Value> first_values = {};
  };
  struct CallColumns {
    std::size_t values = 0;
    std::optional<std::size_t> keys = {};
  };

  void want(std::size_t position);
  void fetch(std::span<const std::size_t> columns);
  void move_to(std::size_t row);
  Value value_at(std::size_t row, NodeId node);
  Value cell(std::size_t column) const { return batch_->column(positions_[column])[row_]; }
  Row slot_column(std::size_t position) const;
  void read_row(std::size_t row);
  Value read_key(KeyColumn& column);
  void check_once(KeyColumn& column, std::string_view identity, Value number);

  Value slot(std::size_t position) override;
  Value doubtful_number(Value cell, const std::string& label) override;
  Value call_sql(const FormulaNode& node, Row arguments) override { return sql_.call(node, arguments); }

  const MeasureSet& set_;
  const MeasuredInput& input_;
  ExecutionContext& context_;
  std::optional<NodeId> where_;
  std::vector<Value> parameters_;
  SqlCalls sql_;
  ColumnEvaluator columns_;
  ScanRequest request_;
  std::vector<std::size_t> positions_;  // in a batch, by input column
  std::vector<std::string> key_names_;
  std::vector<Value> key_values_;

  std::vector<CallColumns> calls_;
  std::vector<ValueColumn> values_;
  std::vector<KeyColumn> keys_;
  bool ordered_ = false;

  const Batch* batch_ = nullptr;
  std::size_t row_ = 0;
  bool reads_rows_ = false;
  std::vector<ValueColumn*> by_row_;
  std::vector<RowPlace> places_;
  Arena bytes_;
  SortKey sort_key_;
  KeyBuilder identity_;
};

}  // namespace almanac
