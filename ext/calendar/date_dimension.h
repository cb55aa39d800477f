// almanac_calendar(from, to[, options]): one row per day, with the periods that hold it. It streams.
#pragma once

#include <memory>

#include "engine/operator.h"
#include "engine/workshop.h"

namespace almanac {

class DateDimension : public Operator {
 public:
  explicit DateDimension(Workshop& workshop);
  std::unique_ptr<RowStream> read(Read& read) const override;
};

}  // namespace almanac
