#include "derive/readings/series_evaluator.h"

#include <memory>
#include <string>

#include "derive/binding/subquery_views.h"
#include "engine/aggregation/other_columns.h"

namespace almanac::derive {
namespace {

class DateEvaluator final : public OptionEvaluator {
 public:
  DateEvaluator(const SeriesTable& table, const TimeZone& zone, ExecutionContext& context)
      : OptionEvaluator(table.definition().expressions.dates, kPlainNumbers,
                        on_clock(table.definition().plain_times(), zone), table.identity().schema, context),
        table_(table) {}

  Instant at(const DateExpression& date, Instant time) {
    const SeriesDefinition& definition = table_.definition();
    if (!definition.expressions.problem.empty()) throw Error(definition.expressions.problem);
    boundary_ = Value::of_text(writer_.timestamp(time));
    next_row();
    const Value result = value(date.formula);
    end_subqueries();
    const ParsedTime parsed = parse_time(result, definition.plain_times());
    if (parsed.outcome == Outcome::kOk) return parsed.time.instant;
    throw Error(date.option + " gives " + describe(result) + " for " + describe(boundary_) +
                ", which is no time; make it give one, as DATEADD does");
  }

 private:
  static inline const NumberFormat kPlainNumbers;

  Value slot(std::size_t /*position*/) override { return boundary_; }
  sqlite::Statement open_subquery(std::size_t number) override { return open_subquery_view(table_, number); }

  const SeriesTable& table_;
  TimeWriter writer_;
  Value boundary_;
};

}  // namespace

SeriesEvaluator::SeriesEvaluator(const SeriesTable& table, ExecutionContext& context, bool reports)
    : OptionEvaluator(table.definition().expressions.window, table.definition().numbers,
                      table.definition().expressions.reading.times, table.identity().schema, context),
      table_(table),
      definition_(table.definition()),
      expressions_(definition_.expressions),
      context_(context),
      readings_(table, context, reports),
      aggregators_(expressions_.sql_aggregates.size()) {
  report_to(readings_.diagnostics_if(reports));
}

DateRule SeriesEvaluator::rule(const DateExpression& date, const TimeZone& zone) {
  if (date.shift) return {.shift = *date.shift};
  const auto evaluator = std::make_shared<DateEvaluator>(table_, zone, context_);
  return {.evaluate = [evaluator, &date](Instant time) { return evaluator->at(date, time); }};
}

WindowSequence SeriesEvaluator::windows(const TimeZone& zone) {
  return {BoundaryGrid(definition_.frequency, zone, definition_.wall_clock), definition_.edges,
          expressions_.end ? rule(*expressions_.end, zone) : DateRule{},
          expressions_.start ? std::optional(rule(*expressions_.start, zone)) : std::nullopt};
}

std::span<const AggregateInput> SeriesEvaluator::arguments(Readings readings) {
  all_ = readings;
  runs_.assign(expressions_.window_slots.size(), {});
  const std::span<const AggregateInput> arguments = readings_.arguments(readings, *others_);
  if (expressions_.zone) set_times(readings_.clock());
  return arguments;
}

void SeriesEvaluator::evaluate(const MeasuredWindow& window, std::span<OwnedValue> values) {
  window_ = &window;
  next_row();
  for (std::size_t i = 0; i < values.size(); ++i) values[i].assign(value(expressions_.values[i]));
  end_subqueries();
}

Value SeriesEvaluator::slot(std::size_t position) {
  const WindowSlot& slot = expressions_.window_slots[position];
  if (slot.kind == WindowSlot::Kind::kMeasure) return window_->measures[slot.position];
  return slot.kind == WindowSlot::Kind::kColumn ? common_value(slot.position, runs_[position])
                                                : sql_aggregate(slot.position);
}

sqlite::Statement SeriesEvaluator::open_subquery(std::size_t number) { return open_subquery_view(table_, number); }

Value SeriesEvaluator::sql_aggregate(std::size_t position) {
  const SqlAggregate& aggregate = expressions_.sql_aggregates[position];
  std::optional<SqlAggregator>& aggregator = aggregators_[position];
  if (!aggregator) aggregator.emplace(table_.db(), table_.identity().schema, aggregate);
  const std::size_t rows = window_->readings.size();
  sql_arguments_.clear();
  for (const NodeId argument : aggregate.arguments)
    sql_arguments_.push_back(readings_.values_of(argument).subspan(first_of_window(), rows));
  return aggregator->over(sql_arguments_, rows);
}

Value SeriesEvaluator::common_value(std::size_t slot, AgreeingRun& run) {
  if (window_->readings.empty()) return {};
  const std::size_t begin = first_of_window();
  if (begin < run.begin || begin >= run.end) {
    run.begin = begin;
    run.end = begin + 1;
  }
  run.value.assign(readings_.slot_of(all_[begin], slot, *others_));
  const Column* column = slot < kFirstColumnSlot ? nullptr : &(*definition_.input)[slot - kFirstColumnSlot];
  for (; run.end < begin + window_->readings.size(); ++run.end) {
    const Value other = readings_.slot_of(all_[run.end], slot, *others_);
    if (!differ(run.value.get(), other, column != nullptr ? column->collation : Collation::kBinary)) continue;
    const std::string name =
        column != nullptr ? column->name : std::string(slot == kValueSlot ? kValueAlias : kTimeAlias);
    throw Error(name + " stands outside any aggregate, but within one window it is " + describe(run.value.get()) +
                " and, at " + std::string(TimeWriter().timestamp(all_[run.end].time())) + ", " + describe(other) +
                "; put it inside the aggregate, as in avg(? * d." + name + "), pick one reading's, as in max_by(d." +
                name + ", ?), or list it in dimensions");
  }
  return run.value.get();
}

}  // namespace almanac::derive
