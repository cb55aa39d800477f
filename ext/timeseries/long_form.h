// timeseries(input, options): the same report without CREATE, as one row per value.
#pragma once

#include <memory>

#include "engine/bind/bind_context.h"
#include "engine/core/operator.h"

namespace almanac::timeseries {

class LongForm : public Operator {
 public:
  explicit LongForm(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
};

}  // namespace almanac::timeseries
