// What an aggregating operator computes: the measures of its options, of `measures=`, and the conditions on its rows.
//
//   input row ──formulas of the row──▶ arguments ──▶ aggregate calls ──▶ terms ──formulas of the result──▶ measures
//
// `summary=x` is a measure whose formula is one term. A call that is written twice, or read in two contexts, is there
// once.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "aggregate/function.h"
#include "engine/aggregation/top.h"
#include "engine/bind/bind_context.h"
#include "engine/formulas/call_arguments.h"
#include "engine/formulas/row_formulas.h"
#include "measures/terms.h"
#include "values/sort_order.h"

namespace almanac {

// Whether the operator's rows have times, which some aggregates need.
enum class Timing : bool { kUntimed, kTimed };
// Whether it has all its groups at hand, which AT (ALL), PER and `top` need.
enum class Sight : bool { kOwnGroup, kAllGroups };

// The options of the aggregate functions, and order_by, measures, where, parameters and merge_labels.
OptionList measure_options(Timing timing = Timing::kUntimed);

// A name that AT (ALL ...) may lift although it is no dimension.
struct UngroupedField {
  std::string name;
  const Option* condition = nullptr;  // SQL on the input, which holds wherever the field is not lifted
};

struct MeasuredInput : RowFormulas {
  std::vector<InputDimension> dimensions = {};  // needed only where the rows have times
  const Option* own_where = nullptr;
  std::vector<UngroupedField> fields = {};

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
  std::optional<std::size_t> term = {};       // where the measure is no more than that, and it is a call

  // What all its terms need.
  std::set<std::size_t> calls = {};
  std::set<std::size_t> time_contexts = {0};
  GroupingMask lifted = 0;
  bool has_per = false;
  bool has_guard = false;

  bool is_plain() const { return time_contexts.size() == 1 && lifted == 0 && !has_per && !has_guard; }
};

// As TermContext::moves.
struct TimeContext {
  std::vector<std::string> moves = {};
  std::optional<Option> option = {};  // the first that has it
};

// The key of a PER, within those around it.
struct Split {
  std::size_t parent;
  std::string name;
  Collation collation;
  std::map<std::size_t, std::size_t> calls = {};  // by input: its count_of_keys(), whose argument is the key
};

class MeasureSet {
 public:
  // For an operator with one input and no windows of time, whose values are read under the operator's options.
  MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions,
             Sight sight = Sight::kOwnGroup);
  // The same, where its rows lie at the times that these columns give.
  MeasureSet(BindContext& context, Input& input, const std::vector<std::size_t>& dimensions,
             std::vector<std::size_t> time_columns, const TimeFormat& times);
  // The options' measures read the first input. `dimensions` are the result's columns that a formula may name.
  MeasureSet(BindContext& context, std::vector<MeasuredInput> inputs, std::vector<Column> dimensions, Timing timing,
             Sight sight = Sight::kAllGroups);

  // One more condition on the rows of the first input, for ArgumentReader::test(). Only while the definition is built.
  NodeId add_condition(BindContext& context, const Option& condition);
  // Gives a call to a function that needs no key, and has the same result on this operator's rows. Likewise.
  void drop_key(std::size_t call, const AggregateFunction& keyless) {
    calls_[call].function = &keyless;
    calls_[call].key.reset();
  }
  // Appends a column for each measure.
  void add_columns(const BindContext& context, Schema& schema) const;
  // For an operator with Sight::kAllGroups: by which of its dimensions the inputs may be cut into parts.
  void partition(Partitioning& partitioning, bool has_subtotals) const;

  // Those of the options first, in the registry's order.
  const std::vector<Measure>& measures() const { return measures_; }
  const std::vector<AggregateCall>& calls() const { return calls_; }
  const std::vector<MeasuredInput>& inputs() const { return inputs_; }
  const Parameters& parameters() const { return parameters_; }
  const std::vector<SortTerm>& order() const { return order_; }
  const std::vector<Column>& dimensions() const { return dimensions_; }
  // Their slots are the parameters, the dimensions, and then the terms.
  const Terms& terms() const { return terms_; }
  // The first has no moves.
  const std::vector<TimeContext>& time_contexts() const { return time_contexts_; }
  // One comes after its parent.
  const std::vector<Split>& splits() const { return splits_; }
  const std::optional<Top>& top() const { return top_; }
  // Its `by`. Precondition: there is a top().
  const Measure& ranking() const { return *ranking_; }
  // Does some measure lift this field? Then its condition must not keep rows from the scan.
  bool lifts(const std::string& field) const;
  std::span<const Input* const> queries() const { return queries_; }
  // The option merge_labels. It holds for the calls, and the operator applies it to its dimensions.
  bool merges_labels() const { return merges_labels_; }
  const std::string& schema() const { return schema_; }

  // By measure: does the query use its column? The first is at `first_column`.
  std::vector<bool> used_measures(const ExecutionContext& context, std::size_t first_column) const;
  // By call: does one of the `wanted` measures need it, or `top`?
  std::vector<bool> calls_for(const std::vector<bool>& wanted) const;
  // The dimensions of which those need all values, whichever of them a query asks for.
  GroupingMask spanned_by(const std::vector<bool>& wanted) const;
  // Keeps the query's filters on those from the inputs. The dimensions are the result's first columns.
  void withhold_filters(const std::vector<bool>& wanted, ExecutionContext& context) const;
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

  NodeId compile_condition(const BindContext& context, MeasuredInput& input, const Option& condition);
  void define_where(const BindContext& context, MeasuredInput& input);
  void define_option(const AggregateFunction& function, const Option& option);
  Measure define_formula(BindContext& context, const std::string& name, const Option& formula);
  // Returns the slot of its result.
  NodeId add_term(Term term);
  Measure measure_of(std::string name, NodeId formula, const AggregateFunction* option) const;
  void describe_result(const Term& term, Column& column) const;
  std::optional<std::size_t> dimension_in(std::size_t slot) const;

  // In measure_binding.cpp.
  void bind_time_contexts(NodeId formula, const Option& option);
  void bind_terms(const BindContext& context);
  void bind_term(std::size_t number, const std::vector<std::pair<std::string, NodeId>>& conditions);
  std::size_t bind_call(AggregateCall call);
  std::size_t number_of(AggregateCall call);
  void note_needs(Measure& measure) const;

  std::string schema_;
  Timing timing_;
  Sight sight_;
  bool merges_labels_;
  Parameters parameters_;
  std::vector<MeasuredInput> inputs_;
  std::vector<Column> dimensions_;
  std::vector<SortTerm> order_;
  std::vector<AggregateCall> calls_;
  Terms terms_;
  std::vector<TimeContext> time_contexts_{1};
  std::vector<Split> splits_;
  std::set<std::string> lifted_fields_;
  std::vector<const Input*> queries_;  // the subqueries of the formulas of the result
  std::vector<Measure> measures_;
  std::optional<Top> top_;
  std::optional<Measure> ranking_;
};

}  // namespace almanac
