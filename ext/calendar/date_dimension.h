// almanac_calendar(from, to[, options]): one row per day, with the periods that hold it. It streams.
#pragma once

#include <memory>

#include "engine/bind/bind_context.h"
#include "engine/core/operator.h"

namespace almanac {

class DateDimension : public Operator {
 public:
  explicit DateDimension(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
};

}  // namespace almanac
