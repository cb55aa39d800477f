#include "engine/columns/interval_arguments.h"

#include <optional>

#include "intervals/span.h"
#include "options/formats.h"
#include "values/error.h"
#include "values/time_parser.h"

namespace almanac {

Validity argument_style(const Options& options) {
  return {options.has("bounds") ? bounds_of(options.required("bounds")) : Bounds::kClosed, time_format(options)};
}

Interval interval_argument(Value from, Value to, const Validity& style) {
  const auto time = [&](Value value) {
    const ParsedTime parsed = parse_time(value, style.format);
    if (parsed.outcome != Outcome::kUnreadable)
      return parsed.outcome == Outcome::kOk ? std::optional(parsed.time) : std::nullopt;
    throw Error("cannot read " + describe(value) + " as a time; " + time_advice(value, style.format));
  };
  const std::optional<Time> first = time(from);
  const std::optional<Time> last = time(to);
  return {first ? first->instant : infinite_time(from).value_or(kBeginning),
          last ? to_bound(*last, style.bounds, style.format).instant() : infinite_time(to).value_or(kForever)};
}

}  // namespace almanac
