// Evaluates the formulas on one reading: the option where, and the arguments of the measures.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "aggregate/sort_key.h"
#include "derive/reading.h"
#include "derive/series_table.h"
#include "engine/aggregation/option_evaluator.h"
#include "engine/execution/execution_context.h"
#include "measures/column_evaluator.h"
#include "measures/evaluator.h"
#include "values/key.h"

namespace almanac::derive {

class ReadingEvaluator final : OptionEvaluator {
 public:
  // Throws if a formula compares a column under an application's collation.
  ReadingEvaluator(const SeriesTable& table, ExecutionContext& context, bool reports);
  ReadingEvaluator(const ReadingEvaluator&) = delete;
  ReadingEvaluator& operator=(const ReadingEvaluator&) = delete;

  // Precondition: there is a `where`. Call rest() after the last of a series.
  bool passes(const TimedReading& reading, Row others, bool reports);
  // Ends the statement that subqueries run in, so that the schema can change.
  void rest() { queries_.reset(); }

  // As ValueEvaluator::arguments.
  std::span<const AggregateInput> arguments(Readings readings, const RowStore& others);

 private:
  Value slot(std::size_t position) override;
  Value doubtful_number(Value cell, const std::string& label) override;

  RowKey at_time(const Value& time) const { return {{&definition_.time_name(), 1}, {&time, 1}}; }
  void move_to(const TimedReading& reading, Row others);
  Row slot_column(std::size_t position);
  void add_batch(Readings batch, const RowStore& others);
  Value key_of(const AggregateCall& call, Value argument);
  void check_once(const AggregateCall& call, const AggregateInput& input, Readings readings);

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  ExecutionContext& context_;
  bool reports_;
  bool reports_now_ = false;
  sqlite::Statement queries_;
  std::vector<OwnedValue> answers_;  // by query
  const TimedReading* reading_ = nullptr;
  Row others_;
  TimeWriter writer_;
  SortKey sort_key_;
  KeyBuilder identity_;

  ColumnEvaluator columns_;
  Readings batch_;
  std::vector<Value> batch_others_;  // reading by reading
  Arena batch_bytes_;
  std::map<std::size_t, std::vector<Value>> slots_;

  std::map<NodeId, std::vector<Value>> values_;
  std::map<std::size_t, std::vector<Value>> keys_;  // by measure
  std::vector<RowPlace> places_;
  Arena bytes_;
  std::vector<AggregateInput> arguments_;
};

}  // namespace almanac::derive
