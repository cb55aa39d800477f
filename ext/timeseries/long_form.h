// timeseries(input, options): the same report without CREATE, as one row per value.
#pragma once

#include <memory>

#include "engine/bind/bind_context.h"
#include "engine/core/operator.h"
#include "engine/vtab/filtering_operator.h"

namespace almanac::timeseries {

class LongForm : public Operator, public FilteringOperator {
 public:
  static constexpr std::size_t kPeriodColumn = 1;

  explicit LongForm(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  bool takes_filters_on(std::size_t /*column*/) const override { return false; }
  std::optional<std::size_t> period_column() const override { return kPeriodColumn; }
};

}  // namespace almanac::timeseries
