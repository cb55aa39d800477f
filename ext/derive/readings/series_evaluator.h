// Evaluates a series' value for each window, and its start_date and end_date for each boundary.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "derive/binding/series_table.h"
#include "derive/derivation.h"
#include "derive/readings/reading_evaluator.h"
#include "derive/readings/sql_aggregates.h"

namespace almanac::derive {

class SeriesEvaluator final : public ValueEvaluator, OptionEvaluator {
 public:
  // Unless it `reports`, doubtful cells are NULL without a word.
  SeriesEvaluator(const SeriesTable& table, ExecutionContext& context, bool reports);

  // They refer to this object.
  WindowSequence windows(const TimeZone& zone);
  ReadingEvaluator& of_readings() { return readings_; }
  // `others` holds the row of each reading's other columns.
  ValueEvaluator& evaluator(const RowStore& others) {
    others_ = &others;
    return *this;
  }

 private:
  // Readings that are known to agree in a column, so that overlapping windows compare each only once.
  struct AgreeingRun {
    std::size_t begin = 0;
    std::size_t end = 0;
    OwnedValue value;
  };

  std::span<const AggregateInput> arguments(Readings readings) override;
  void evaluate(const MeasuredWindow& window, std::span<OwnedValue> values) override;
  Value slot(std::size_t position) override;
  sqlite::Statement open_subquery(std::size_t number) override;

  std::size_t first_of_window() const { return static_cast<std::size_t>(window_->readings.data() - all_.data()); }
  Value sql_aggregate(std::size_t position);
  Value common_value(std::size_t slot, AgreeingRun& run);
  DateRule rule(const DateExpression& date, const TimeZone& zone);

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  const SeriesExpressions& expressions_;
  ExecutionContext& context_;
  ReadingEvaluator readings_;
  const RowStore* others_ = nullptr;
  Readings all_;
  const MeasuredWindow* window_ = nullptr;
  std::vector<AgreeingRun> runs_;  // by slot
  std::vector<std::optional<SqlAggregator>> aggregators_;
  std::vector<Row> sql_arguments_;
};

}  // namespace almanac::derive
