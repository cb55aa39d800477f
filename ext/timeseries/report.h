// timeseries as a table: the dimensions, the other columns, the period, the series, and with subtotals `grouping`.
#pragma once

#include <memory>

#include "engine/bind/bind_context.h"
#include "engine/table/operator.h"
#include "timeseries/definition.h"

namespace almanac::timeseries {

class Report : public Operator {
 public:
  explicit Report(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;

  const Definition& definition() const { return definition_; }
  std::size_t period_position() const { return definition_.dimensions.size() + definition_.others.size(); }
  std::size_t series_position() const { return period_position() + 1; }
  std::size_t grouping_position() const { return series_position() + definition_.series.size(); }

 private:
  Definition definition_;
};

}  // namespace almanac::timeseries
