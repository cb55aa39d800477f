// timeseries as a table.
//
//   rows of each input ──SummaryBuilder──▶ states by group and bucket ──report_rows──▶ rows by group and period
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/core/operator.h"
#include "engine/stored/stored_report.h"
#include "engine/vtab/filtering_operator.h"
#include "timeseries/definition.h"

namespace almanac::timeseries {

class Report : public Operator, public FilteringOperator {
 public:
  explicit Report(BindContext& context);
  Report(BindContext& context, const std::vector<Option>& sources);

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  Storage* storage() override { return stored_.get(); }
  std::optional<std::string> options_for_other_parts(ExecutionContext& context) const override;
  bool takes_filters_on(std::size_t column) const override { return column == definition_.period_position(); }
  std::optional<std::size_t> period_column() const override;
  void check_again(std::span<const Filter> comparisons, Diagnostics& diagnostics) const override;

  const ReportDefinition& definition() const { return definition_; }
  // Rejects a comparison of that column, which holds the periods, with a whole date.
  void check_comparisons(std::span<const Filter> comparisons, std::size_t column, Diagnostics& diagnostics) const;

 private:
  std::span<const std::size_t> period_dimensions() const;
  void check_periods(std::span<const Filter> comparisons, Diagnostics& diagnostics) const;

  ReportDefinition definition_;
  std::unique_ptr<StoredReport> stored_;
};

}  // namespace almanac::timeseries
