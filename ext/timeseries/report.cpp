#include "timeseries/report.h"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/aggregation/similar_labels.h"
#include "engine/bind/front_end.h"
#include "engine/scan/execution_context.h"
#include "engine/vtab/compared_dates.h"
#include "timeseries/report_reader.h"
#include "timeseries/stored_timeseries.h"

namespace almanac::timeseries {

Report::Report(BindContext& context) : Report(context, context.options().all("input")) {
  stored_ = store_timeseries(*this, definition_, context.options());
}

Report::Report(BindContext& context, const std::vector<Option>& sources) : definition_(context, sources) {
  definition_.measures.parameters().declare(schema_);
  for (Column dimension : definition_.dimensions) {
    dimension.null_in_totals = definition_.levels.size() > 1;
    schema_.key.push_back(schema_.add(std::move(dimension)));
  }
  definition_.measures.partition(schema_.partitioning, definition_.has_grouping);
  if (definition_.measures.merges_labels()) read_all_spellings(definition_.dimensions.size(), schema_);
  if (definition_.has_snapshots)
    schema_.partitioning.obstacle = "snapshots goes by the times of all groups; run it in one database";
  for (const std::size_t column : definition_.others) schema_.pass_through(definition_.inputs[0].table, column);

  Column period{.name = definition_.period_name, .type = "TEXT"};
  const AskedPeriods* asked = asked_periods(definition_.inputs[0].table);
  period.hidden = asked != nullptr && asked->is_for_squash;
  for (const ReportInput& input : definition_.inputs) period.sources.push_back({&input.table, input.time_column});
  schema_.key.push_back(schema_.add(period));
  if (definition_.has_period_bounds) {
    for (const char* name : {"period_start", "period_end"})
      schema_.add({.name = name, .type = "TEXT", .sources = period.sources});
  }

  const bool has_plan = std::ranges::any_of(definition_.inputs, &ReportInput::is_plan);
  for (const ReportColumn& values : definition_.columns) {
    Column column = definition_.measures.measures()[values.measure].column;
    if (!period.hidden)
      column.name = context.generated(definition_.type_name(values) + " " + definition_.measure_name(values));
    if (has_plan && column.expected == Type::kInteger) column.expected = Type::kReal;
    if (values.kind != ReportColumn::Kind::kValue) {
      column.collation = Collation::kBinary;
      if (column.affinity() != Affinity::kNumeric) column.type.clear();
      if (values.kind == ReportColumn::Kind::kPercent) column.type = "REAL";
    }
    schema_.add(std::move(column));
  }
  if (definition_.has_grouping) schema_.key.push_back(schema_.add({"grouping", "INTEGER"}));

  // SQLite tells which columns a query uses for the first 63 only.
  const std::size_t width = schema_.leading_columns() + schema_.columns.size();
  if (definition_.blank_rows == BlankRows::kSelected && width > 63) {
    context.options()
        .required("keep_blank_rows")
        .fail("the limit is 63 columns, and this table has " + std::to_string(width) +
              "; use true or false, or fewer columns");
  }
}

void Report::check_comparisons(std::span<const Filter> comparisons, std::size_t column,
                               Diagnostics& diagnostics) const {
  if (definition_.grain == Unit::kDay) return;
  reject_whole_dates(comparisons, column, definition_.period_name, definition_.times,
                     "with period_start under period_bounds=true", diagnostics);
}

std::span<const std::size_t> Report::period_dimensions() const {
  const SuppliedRows* supplied = definition_.inputs[0].table.state().supplied.get();
  return supplied != nullptr ? std::span(supplied->period_dimensions) : std::span<const std::size_t>();
}

std::optional<std::size_t> Report::period_column() const {
  if (definition_.grain != Unit::kDay) return definition_.period_position();
  return period_dimensions().empty() ? std::nullopt : std::optional(period_dimensions()[0]);
}

void Report::check_periods(std::span<const Filter> comparisons, Diagnostics& diagnostics) const {
  check_comparisons(comparisons, definition_.period_position(), diagnostics);
  for (const std::size_t column : period_dimensions()) {
    reject_whole_dates(comparisons, column, schema_.columns[column].name, definition_.times,
                       "compare day in the option where", diagnostics);
  }
}

void Report::check_again(std::span<const Filter> comparisons, Diagnostics& diagnostics) const {
  if (diagnostics.rejects()) check_periods(comparisons, diagnostics);
}

std::unique_ptr<RowStream> Report::read(ExecutionContext& context) const {
  check_periods(context.comparisons(), context.diagnostics());
  if (std::unique_ptr<RowStream> rows = stored_ ? stored_->read(context) : nullptr) return rows;
  const auto& reader = context.once<std::unique_ptr<ReportReader>>(
      &definition_, [&] { return std::make_unique<ReportReader>(definition_, settings().strictness, context); });
  return reader->read();
}

std::optional<std::string> Report::options_for_other_parts(ExecutionContext& context) const {
  if (asked_periods(definition_.inputs[0].table) != nullptr ||
      !needs_input_times(definition_, definition_.range_for(context)))
    return std::nullopt;
  std::string options;
  ReportReader reader(definition_, settings().strictness, context);
  for (std::size_t input = 0; input < definition_.inputs.size(); ++input) {
    options += spell_covers(input, reader.times_of(input).extent, definition_.period_length.has_value());
  }
  return options;
}

}  // namespace almanac::timeseries
