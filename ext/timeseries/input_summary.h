// The first stage of a report: from one input's rows to aggregate states, by group and bucket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/aggregation/aggregation.h"
#include "engine/aggregation/other_columns.h"
#include "timeseries/batch_cells.h"
#include "timeseries/bucket_rule.h"
#include "timeseries/cell_index.h"
#include "timeseries/definition.h"
#include "timeseries/time_column_check.h"
#include "values/key.h"
#include "vector/grouper.h"

namespace almanac::timeseries {

// All that the second stage knows of an input.
struct InputSummary {
  // An empty one. It has states for the `calls` that are set; with null it serves only SummaryBuilder::add_times().
  InputSummary(const ReportDefinition& definition, std::size_t input, ExecutionContext& context,
               const std::vector<bool>* calls);

  // Its number, with room for its states.
  StateId cell(CellKey key);

  Groups groups;  // by the input's own dimensions
  CellNumbers cells;
  Aggregation aggregation;  // its reader's rows begin with ReportDefinition::cell_columns()
  KnownTimes times;
  TimeColumnCheck time_check;

  // These two are of the first input only.
  OtherValues others;
  std::vector<std::uint8_t> fiscal_ends;  // by group, one for each fiscal end column; 0, or left out, for none
};

using InputSummaries = std::vector<std::unique_ptr<InputSummary>>;

class SummaryBuilder {
 public:
  // A row outside `reach` is read, and has a group, but gets no cell.
  SummaryBuilder(const ReportDefinition& definition, std::size_t input, BucketRule& rule, DayWindow reach,
                 InputSummary& summary, Diagnostics& diagnostics);

  // For a scan of all rows: those that the filter or a slicer rules out count for the input's times, and raise nothing.
  void see_all_rows(RowFilter filter) { filter_ = std::move(filter); }
  // Rows whose time is outside `reach` are then not read at all. Returns the same test, for the scan.
  RowSieve ignore_rows_out_of_reach();
  // Takes in the rows that the summary's reader asks for.
  void scan(ExecutionContext& context);
  void add(const Batch& batch);
  // Takes a batch as if all its rows were ruled out. Precondition: the summary's reader has been started on it.
  void add_times(const Batch& batch);
  // In place of rows that share a bucket, and the dimensions, other columns and fiscal ends in `key`: their serialized
  // states. It leaves the summary's times alone.
  void add_states(Row key, Bucket bucket, std::string_view states);

 private:
  bool can_have_lanes() const;
  void read_rows(const Batch& batch, bool are_selected, bool finds_groups);
  // Nothing for a row to skip; else it also gives the number of its bucket.
  std::optional<RowTime> locate(const Batch& batch, std::uint32_t row, std::uint32_t& bucket);
  void note_times_of_others(const Batch& batch);
  // These two take the values in row_.
  std::uint32_t group_of_row();
  void add_constants(std::uint32_t group);
  void add_fiscal_ends(std::uint32_t group, Row cells, RowKey key);

  const ReportDefinition& definition_;
  const ReportInput& input_;
  BucketRule& rule_;
  DayWindow reach_;
  InputSummary& summary_;
  Diagnostics& diagnostics_;
  std::vector<std::string> dimension_names_;
  bool has_constants_;
  bool to_numbers_;  // is some dimension read as a number?
  std::int64_t rows_before_ = 0;
  std::optional<RowFilter> filter_;
  bool has_slicers_;
  bool ignores_rows_out_of_reach_ = false;
  std::vector<std::uint32_t> others_;  // the batch's rows that may count for its times
  std::vector<std::uint32_t> other_buckets_;

  Grouper grouper_;
  BatchCells batch_;

  std::vector<Value> row_;  // the dimensions, the other columns and the fiscal ends
};

}  // namespace almanac::timeseries
