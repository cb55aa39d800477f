#include "engine/columns/interval_arguments.h"

#include "intervals/span.h"
#include "options/formats.h"
#include "values/error.h"
#include "values/time_parser.h"

namespace almanac {

Validity argument_style(const Options& options) {
  return {options.has("bounds") ? bounds_of(options.required("bounds")) : Bounds::kClosed, time_format(options)};
}

Interval interval_argument(Value from, Value to, Validity style) {
  const auto time = [&](Value value) {
    const ParsedTime parsed = parse_time(value, style.format);
    if (parsed.outcome == Outcome::kOk) return parsed.time;
    throw Error("cannot read " + describe(value) + " as a time; " + time_advice(value, style.format));
  };
  return {from.is_blank() ? kBeginning : time(from).instant,
          to.is_blank() ? kForever : to_bound(time(to), style.bounds, style.format.encoding).instant()};
}

}  // namespace almanac
