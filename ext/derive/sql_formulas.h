// Evaluates value, where, start_date and end_date. What needs a table or an aggregate of SQL's runs only as companion
// views, over the readings that readings_table.h shows them:
//
//   name_value      SELECT (what is left of a value), ... FROM readings AS d WHERE true
//   name_operands   SELECT CASE almanac_argument(0) WHEN 0 THEN (a subquery on one reading) ... END FROM readings
//   name_start      SELECT (start_date)          and name_end
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "derive/derivation.h"
#include "derive/reading_evaluator.h"
#include "derive/series_table.h"

namespace almanac::derive {

class SqlFormulas final : public ValueEvaluator {
 public:
  // Makes the views, and throws unless each gives what its option calls for.
  static void create(const SeriesTable& table);
  // The table as it is after its view of the values, if release 0.1 made it, has been made anew from the options. One
  // that reads tables stays, since only the view has followed their renames.
  static SeriesPointer upgraded(SeriesPointer table);

  // Unless it `reports`, cells that are no numbers are NULL without a word.
  SqlFormulas(const SeriesTable& table, ExecutionContext& context, bool reports);

  // They refer to this object.
  WindowSequence windows(const TimeZone& zone);
  ReadingEvaluator& of_readings() { return readings_; }
  // `others` holds the row of each reading's other columns.
  ValueEvaluator& evaluator(const RowStore& others) {
    others_ = &others;
    return *this;
  }

 private:
  std::span<const AggregateInput> arguments(Readings readings) override {
    if (value_) value_.reset();
    return readings_.arguments(readings, *others_);
  }
  void evaluate(const MeasuredWindow& window, std::span<OwnedValue> values) override;
  DateRule rule(const DateExpression& expression, const char* suffix, sqlite::Statement& statement);

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  ReadingEvaluator readings_;
  const RowStore* others_ = nullptr;
  std::vector<Value> measures_;
  sqlite::Statement start_;
  sqlite::Statement end_;
  sqlite::Statement value_;
  bool aggregates_ = false;  // does the SQL of some value go through the readings?
};

}  // namespace almanac::derive
