// What an aggregating operator computes: the measures of its options, of `measures=`, and the conditions on its rows.
//
//   input row ──formulas of the row──▶ arguments ──▶ aggregate calls ──formulas of the result──▶ measures
//
// `summary=x` is a measure whose formula is one call. A call that is written twice is there once.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "aggregate/function.h"
#include "engine/aggregation/call_arguments.h"
#include "engine/aggregation/row_formulas.h"
#include "engine/bind/bind_context.h"
#include "measures/aggregate_call.h"
#include "values/sort_order.h"

namespace almanac {

// Whether the operator's rows have times, which some aggregates need.
enum class Timing : bool { kUntimed, kTimed };

// The options of the aggregate functions, and order_by, measures, where, parameters and merge_labels.
OptionList measure_options(Timing timing = Timing::kUntimed);

struct MeasuredInput : RowFormulas {
  std::vector<InputDimension> dimensions = {};  // needed only where the rows have times
  const Option* own_where = nullptr;

  // The rest is filled in by MeasureSet.
  std::optional<NodeId> where = {};
  // The same without its slicers: the parts between its ANDs that hold a parameter and do not name a time column.
  std::optional<NodeId> extent_where = {};

  bool has_slicers() const { return where != extent_where; }
};

struct Measure {
  Column column;  // its name is as in squash, before column_names
  NodeId formula;
  const AggregateFunction* option = nullptr;  // the function whose option asked for it
  std::optional<std::size_t> call = {};       // where the measure is no more than that
};

class MeasureSet {
 public:
  // For an operator with one input and no windows of time, whose values are read under the operator's options.
  MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions);
  // The same, where its rows lie at the times that these columns give.
  MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions,
             std::vector<std::size_t> time_columns, const TimeFormat& times);
  // The options' measures read the first input. `dimensions` are the result's columns that a formula may name.
  MeasureSet(BindContext& context, std::vector<MeasuredInput> inputs, std::vector<Column> dimensions, Timing timing);

  // One more condition on the rows of the first input, for ArgumentReader::test(). Only while the definition is built.
  NodeId add_condition(BindContext& context, const Option& condition);
  // Gives a call to a function that needs no key, and has the same result on this operator's rows. Likewise.
  void drop_key(std::size_t call, const AggregateFunction& keyless) {
    calls_[call].function = &keyless;
    calls_[call].key.reset();
  }
  // Appends a column for each measure.
  void add_columns(const BindContext& context, Schema& schema) const;

  // Those of the options first, in the registry's order.
  const std::vector<Measure>& measures() const { return measures_; }
  const std::vector<AggregateCall>& calls() const { return calls_; }
  const std::vector<MeasuredInput>& inputs() const { return inputs_; }
  const Parameters& parameters() const { return parameters_; }
  const std::vector<SortTerm>& order() const { return order_; }
  const std::vector<Column>& dimensions() const { return dimensions_; }
  // Their slots are the parameters, the dimensions, and then the calls.
  const Formulas& formulas() const { return formulas_; }
  std::size_t first_call_slot() const { return parameters_.size() + dimensions_.size(); }
  std::span<const Input* const> queries() const { return queries_; }
  // The option merge_labels. It holds for the calls, and the operator applies it to its dimensions.
  bool merges_labels() const { return merges_labels_; }
  const std::string& schema() const { return schema_; }

  // By measure: does the query use its column? The first is at `first_column`.
  std::vector<bool> used_measures(const ExecutionContext& context, std::size_t first_column) const;
  // The calls that the measure is made from.
  std::vector<std::size_t> calls_of(std::size_t measure) const;
  // By call: does one of the `wanted` measures need it?
  std::vector<bool> calls_for(const std::vector<bool>& wanted) const;
  // The columns of an input that a call reads.
  std::vector<std::size_t> columns_of(const AggregateCall& call) const;
  // The input column that is all of the first argument.
  std::optional<std::size_t> bare_column(const AggregateCall& call) const;
  // The columns of the first input that some measure, or order_by, reads.
  std::vector<std::size_t> measured_columns() const;
  // Are the parameters on which the aggregates or the conditions depend all at their defaults?
  bool has_default_rows(const ExecutionContext& context) const;

 private:
  class ResultCompiler;

  void define_where(const BindContext& context, MeasuredInput& input);
  void define_option(const AggregateFunction& function, const Option& option);
  void define_formula(BindContext& context, const std::string& name, const Option& formula);
  // Returns the slot of its result.
  NodeId add_call(AggregateCall call);
  void add_measure(std::string name, NodeId formula, const AggregateFunction* option);

  std::string schema_;
  Timing timing_;
  bool merges_labels_;
  Parameters parameters_;
  std::vector<MeasuredInput> inputs_;
  std::vector<Column> dimensions_;
  std::vector<SortTerm> order_;
  std::vector<AggregateCall> calls_;
  Formulas formulas_;
  std::vector<const Input*> queries_;  // the subqueries of formulas_
  std::vector<Measure> measures_;
};

}  // namespace almanac
