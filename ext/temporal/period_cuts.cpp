#include "temporal/period_cuts.h"

#include "temporal/input_times.h"

namespace almanac {

PeriodCuts::PeriodCuts(BindContext& context, const TimeFormat& format)
    : unit_(unit_of(context.options().required("unit"))),
      format_(format),
      calendar_(context.options(), context, format) {
  if (format.encoding == TimeEncoding::kNumber) {
    context.options().required("unit").fail("needs dates, and time_format=number gives plain numbers; use dates");
  }
  if (const Option* until = context.options().find("until")) until_ = *until;
  if (!calendar_.has_table()) until(Periods(calendar_.rules(), unit_), Bounds::kClosed);
}

std::optional<Bound> PeriodCuts::until(const Periods& periods, Bounds bounds) const {
  if (!until_) return std::nullopt;
  const OwnedValue value = until_->value();
  const ParsedTime parsed = parse_time(value.get(), format_, Months::kAllowed);
  const bool is_time = parsed.outcome == Outcome::kOk;
  Bound end{kForever};
  if (is_time && parsed.time.precision != Precision::kMonth) {
    end = to_bound(parsed.time, bounds, format_);
  } else if (const std::optional<Period> named = periods.read_name(value.get())) {
    end = span_of(periods, *named, format_).to;
  } else if (is_time) {
    end = {end_of(parsed.time, format_)};
  } else {
    until_->fail("is neither a time nor " + periods.expected() + "; " + periods.advice(value.get(), format_));
  }
  if (end.instant() > Instant{kLastDay}) until_->fail("is in the year 9999, which is no end; give an earlier one");
  return end;
}

std::size_t add_period(Schema& schema, std::size_t valid_from) {
  return schema.add({.name = "period", .type = "TEXT", .sources = schema.columns[valid_from].sources});
}

}  // namespace almanac
