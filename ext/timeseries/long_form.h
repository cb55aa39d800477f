// timeseries(input, options): the same report without CREATE, as one row per value.
#pragma once

#include <memory>

#include "engine/operator.h"
#include "engine/workshop.h"

namespace almanac::timeseries {

// `input` and report_options().
const OptionList& table_options();

class LongForm : public Operator {
 public:
  explicit LongForm(Workshop& workshop);
  std::unique_ptr<RowStream> read(Read& read) const override;
};

}  // namespace almanac::timeseries
