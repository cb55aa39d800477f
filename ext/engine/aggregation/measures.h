// The measures that squash shares with the other operators that group.
#pragma once

#include <cstddef>
#include <vector>

#include "aggregate/summaries.h"
#include "engine/aggregation/other_columns.h"
#include "engine/bind/bind_context.h"
#include "engine/columns/ordering.h"
#include "options/options.h"

namespace almanac {

struct OptionMeasure {
  Statistic statistic;
  std::size_t column;  // of the input; meaningless for kRows
};

using Measure = OptionMeasure;

// summary, average_columns, min_columns, max_columns, std_dev_columns, count_column, median_columns, first_columns,
// last_columns, order_by and dimcounts.
OptionList measure_options();

// The measures that the options ask for, in the order of their columns, which are appended to `schema`.
std::vector<Measure> define_measures(BindContext& context, Input& input, Schema& schema);

}  // namespace almanac
