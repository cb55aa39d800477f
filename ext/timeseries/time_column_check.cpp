#include "timeseries/time_column_check.h"

#include <string>

#include "calendar/period_names.h"
#include "values/error.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::timeseries {

void TimeColumnCheck::add_span_or_month(Value cell) {
  if (is_blank_time(cell, input_.times)) return;
  if (parse_year_span(cell)) {
    if (span_.get().is_null()) span_.assign(cell);
  } else if (month_.get().is_null()) {
    const ParsedTime parsed = parse_time(cell, input_.times, Months::kAllowed);
    if (parsed.outcome == Outcome::kOk && parsed.time.precision == Precision::kMonth) month_.assign(cell);
  }
  if (span_.get().is_null() || month_.get().is_null()) return;
  throw Error(input_.time_name() + " holds both " + describe(span_.get()) +
              ", which input_unit=fiscal_year reads as a span of two years, and the month " + describe(month_.get()) +
              "; if all are months, leave out input_unit, and otherwise correct the input");
}

void TimeColumnCheck::add_day_of_plan(Value cell) {
  const ParsedTime parsed = parse_time(cell, input_.times);
  if (parsed.outcome == Outcome::kBlank) return;
  const Day day = parsed.time.written_day();
  is_open_ = parsed.outcome == Outcome::kOk && civil_date(day).day == 1;
  months_.cover({day, is_open_ ? add_months(day, 1) : day});
}

void TimeColumnCheck::finish(PeriodWindows& windows, Diagnostics& diagnostics, InterruptCheck& interrupts) const {
  if (!is_open_ || months_.empty() || add_months(months_.from, 1) == months_.to) return;
  const auto parts_month = [&](Day edge) { return months_.contains(edge) && civil_date(edge).day != 1; };
  bool matters = false;
  windows.for_each(interrupts, [&](DayWindow window) {
    matters |= !window.empty() && (parts_month(window.from) || parts_month(window.to));
  });
  if (!matters) return;
  const std::string& column = input_.time_name();
  const std::string first = spell_day(months_.from);
  diagnostics.reject(WarningKind::kAmbiguousPeriod, column, Value::of_text(first), {}, [&] {
    return "each date in " + column + " is the first of a month, and may stand for all of it; give the plan " +
           "input_unit=month, or the longer unit that a row covers, or input_unit=day if it is due on that day";
  });
}

}  // namespace almanac::timeseries
