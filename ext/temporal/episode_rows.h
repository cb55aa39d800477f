// The input of episodes, read and put in order, and the result's row for each episode in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/aggregation/measure_evaluator.h"
#include "engine/columns/interval_columns.h"
#include "temporal/episode_definition.h"
#include "temporal/kept_arguments.h"
#include "vector/grouper.h"

namespace almanac {

class EpisodeRows {
 public:
  // Scans the input, for the columns that `context` uses.
  EpisodeRows(const EpisodeDefinition& definition, ExecutionContext& context);

  // By series, and then by time.
  std::vector<EpisodeRow>& rows() { return rows_; }
  const Groups& series() const { return series_; }
  void warn_of_similar_labels() const;
  // The episode's rows must be among rows(). The bytes last until the next call.
  void write(const Episode& episode, std::span<Value> row);
  // Does write() raise no warning and run no SQL?
  bool is_self_contained() const {
    return MeasureEvaluator::are_self_contained(definition_.measures, arguments_.used_measures());
  }

 private:
  void add(const Batch& batch, Grouper& series, Grouper& states);
  void number_states(const Batch& batch, SelectionVector kept, std::span<EpisodeRow> added, Grouper& states);
  std::optional<Time> time_of_row(Row cells);
  std::uint32_t signal(const Batch& batch, std::size_t row);
  Value aggregate(std::size_t call);

  const EpisodeDefinition& definition_;
  ExecutionContext& context_;
  KeptArguments arguments_;
  Groups series_;
  Groups states_;  // within each series, so that a state's spelling does not depend on the other series
  std::vector<std::string> names_;
  std::vector<EpisodeRow> rows_;
  // For the batch at hand.
  std::vector<Value> cells_;
  std::vector<std::uint32_t> stated_;  // the rows that have a state
  std::vector<std::uint32_t> ids_;

  MeasureEvaluator evaluator_;
  ValidityWriter validity_;
  SpanWriter last_time_;
  std::span<const EpisodeRow> members_;
  std::vector<RowPlace> places_;
};

}  // namespace almanac
