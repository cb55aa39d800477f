// Gives readings to a RowEvaluator, for the option where and the arguments of the aggregates.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "derive/binding/series_table.h"
#include "derive/reading.h"
#include "engine/formulas/call_arguments.h"

namespace almanac::derive {

class ReadingEvaluator final : RowEvaluator {
 public:
  // Unless it `reports`, doubtful cells are NULL without a word. Throws if a formula compares a column under an
  // application's collation.
  ReadingEvaluator(const SeriesTable& table, ExecutionContext& context, bool reports);

  // Precondition: there is a `where`. Call rest() after the last of a series.
  bool passes(const TimedReading& reading, Row others, bool reports);
  void rest() { end_subqueries(); }

  // As ValueEvaluator::arguments.
  std::span<const AggregateInput> arguments(Readings readings, const RowStore& others);
  // For those readings, an argument of a SqlAggregate.
  Row values_of(NodeId argument) const { return values_.at(argument).values; }
  // What the slot holds for a reading. It lasts until the next call.
  Value slot_of(const TimedReading& reading, std::size_t slot, const RowStore& others);

  // Of the series at hand.
  const TimeFormat& clock() const { return times().format(); }
  Diagnostics& diagnostics_if(bool reports) { return reports ? context_.diagnostics() : silence_; }

 private:
  // A column of the batches, kept for all the readings.
  struct KeptValues {
    std::size_t wanted;  // in the CallArguments
    std::vector<Value> values = {};
  };

  Row slot_column(std::size_t slot) override;
  RowKey row_key() override;
  sqlite::Statement open_subquery(std::size_t number) override;

  void follow_zone(Row others);
  void start_batch(Readings readings, const RowStore& others);
  void keep(Row values, bool are_numbers, std::vector<Value>& kept);
  void check_blanks(const WindowMeasure& measure, Readings readings) const;

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  const SeriesExpressions& expressions_;
  ExecutionContext& context_;
  bool reports_;
  Diagnostics silence_;
  std::optional<OwnedValue> zone_;
  TimeWriter writer_;
  Value time_;

  Readings readings_;  // of the batch, or the one at hand
  std::vector<Value> others_;
  std::vector<std::vector<Value>> columns_;
  Batch batch_;
  std::vector<Value> numbers_;
  std::vector<Value> timestamps_;  // empty until they are asked for
  Arena timestamp_bytes_;

  CallArguments calls_;
  std::map<NodeId, KeptValues> values_;
  std::map<std::size_t, KeptValues> keys_;  // by measure
  std::vector<RowPlace> places_;
  Arena bytes_;
  std::vector<AggregateInput> arguments_;
};

}  // namespace almanac::derive
