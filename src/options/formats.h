// The options that say how numbers and times are spelled.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "intervals/interval.h"
#include "options/options.h"
#include "values/number.h"
#include "values/time_format.h"

namespace almanac {

OptionList number_options();  // decimal_mark, unit_marks, negative_marks, missing_values
OptionList time_options();    // date_order, first_year, time_pattern, time_format, input_time_zone, missing_values
OptionSpec time_zone_option();

// What `options` leave out is as in `inherited`.
NumberFormat number_format(const Options& options, NumberFormat inherited = {});
TimeFormat time_format(const Options& options, TimeFormat inherited = {});
// `format` with local days, if `options` have a time_zone.
TimeFormat with_time_zone(const Options& options, TimeFormat format);

Bounds bounds_of(const Option& option);

// The keywords, as the options take them.
std::string_view keyword(Bounds bounds);
std::string keyword(TimeEncoding encoding);

// How an operator tells another what result_format(format) is: "text", or "text in Europe/Berlin".
std::string spell_result_format(const TimeFormat& format);
std::optional<TimeFormat> parse_result_format(std::string_view text);

}  // namespace almanac
