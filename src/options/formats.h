// The options that say how numbers and times are spelled.
#pragma once

#include "intervals/interval.h"
#include "options/options.h"
#include "values/number.h"
#include "values/time.h"

namespace almanac {

OptionList number_options();  // decimal_mark, missing_values
OptionSpec date_order_option();
OptionList time_options();  // date_order, time_format

NumberFormat number_format(const Options& options);
TimeFormat time_format(const Options& options, TimeFormat inherited = {});

Bounds bounds_of(const Option& option);

// The keywords, as the options take them.
std::string_view keyword(Bounds bounds);
std::string_view keyword(TimeEncoding encoding);

}  // namespace almanac
