#include "calendar/calendar.h"

#include <algorithm>
#include <cassert>

#include "calendar/calendar_table.h"
#include "calendar/day_window.h"
#include "calendar/division.h"
#include "calendar/period_names.h"
#include "values/error.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac {
namespace {

[[noreturn]] void outside_table(const std::string& what, Day begin, Day end) {
  throw Error(what + " is outside the calendar table, which runs from " + spell_day(begin) + " to " +
              spell_day(end - kOneDay) + "; add the periods that are missing");
}

// Under a time_format, 45003 is a day of 2023 sooner than the third quarter of 4500, while 202405 remains a name.
bool counts_time(Value cell, Unit unit, TimeEncoding encoding) {
  if (encoding == TimeEncoding::kText || encoding == TimeEncoding::kNumber || unit == Unit::kDay) return false;
  const Value number = with_numeric_affinity(cell);
  if (!number.is_number()) return false;
  // From an epoch of the user's choice, any number is a likely count: 20243 days since 1970 end in 2025.
  if (encoding.kind == TimeEncoding::kSince) return true;
  const std::optional<PeriodLabel> name = parse_label(unit, cell);
  if (!name || !is_likely_year(name->year)) return true;
  if (unit == Unit::kMonth) return encoding == TimeEncoding::kExcel && number.number() < 100'000;
  // A number with the year last, as in 42001, is sooner a count, but as a Julian day it would lie before the year 1.
  if (encoding == TimeEncoding::kJulianDay) return false;
  return !std::to_string(static_cast<std::int64_t>(number.number())).starts_with(std::to_string(name->year));
}

// 202407 may be meant as July or as the seventh period, and 2024007 as that period or as 7 January.
bool may_be_fiscal_period_or_date(Value cell, Unit unit) {
  return (unit == Unit::kFiscalPeriod && parse_label(Unit::kMonth, cell)) ||
         (is_fiscal(unit) && is_period_or_ordinal_date(cell));
}

}  // namespace

Day last_day_of(Time time) {
  return time.precision == Precision::kMonth ? add_months(time.written_day(), 1) - kOneDay : time.written_day();
}

Periods::Periods(const Calendar& calendar, Unit unit)
    : unit_(unit),
      whole_months_(months_in(unit) > 0 && (!is_fiscal(unit) || calendar.follows_months())),
      listed_(is_fiscal(unit) && calendar.table != nullptr),
      division_(make_division(calendar, unit)),
      begin_(listed_ ? calendar.table->begin() : kFirstDay),
      end_(listed_ ? calendar.table->end() : kLastDay + kOneDay),
      first_(division_->of(begin_)),
      last_(division_->of(end_ - kOneDay)) {}

void Periods::require(Day day) const {
  if (covers(day)) return;
  // Spelling a day outside the years 1 to 9999 throws by itself.
  outside_table("the date " + spell_day(day), begin_, end_);
}

Period Periods::of(Day day) const {
  require(day);
  return division_->of(day);
}

Day Periods::first_day(Period period) const {
  if (period <= first_) return begin_;
  return period > last_ ? end_ : division_->first_day(period);
}

Day Periods::nth_day(Period period, std::int64_t n) const {
  const Day first = first_day(period);
  return first + std::chrono::days{std::min<std::int64_t>(n - 1, (last_day(period) - first).count())};
}

PeriodLabel Periods::label(Period period) const {
  assert(first_ <= period && period <= last_);
  return division_->label(period);
}

std::string Periods::spell(Period period) const {
  return unit_ == Unit::kDay ? spell_day(first_day(period)) : spell_label(unit_, label(period));
}

std::optional<Period> Periods::years_before(Period period, int years) const {
  const PeriodLabel name = label(period);
  if (unit_ != Unit::kDay) return find({name.year - years, name.number});
  if (name.year <= years) return std::nullopt;
  return of(add_months(first_day(period), -12 * years));
}

std::optional<Period> Periods::find(PeriodLabel label) const {
  if (label.year < 0 || label.year > 10'000 || label.number < 1 || label.number > 999) return std::nullopt;
  const std::optional<Period> period = division_->find(label);
  return period && first_ <= *period && *period <= last_ ? period : std::nullopt;
}

std::optional<Period> Periods::holding(Time time) const {
  const Period period = of(time.written_day());
  if (time.precision == Precision::kMonth && last_day(period) < last_day_of(time)) return std::nullopt;
  return period;
}

std::optional<Period> Periods::read_name(Value cell) const {
  const std::optional<PeriodLabel> name = unit_ == Unit::kDay ? std::nullopt : parse_label(unit_, cell);
  if (!name) return std::nullopt;
  if (listed_ && (*name < label(first_) || *name > label(last_))) {
    outside_table("the period " + spell_label(unit_, *name), begin_, end_);
  }
  return find(*name);
}

std::optional<Period> Periods::read(Value cell, const TimeFormat& format) const {
  const std::optional<TimePattern>& pattern = rules_of(format).pattern;
  const bool fits_pattern = pattern && pattern->has_only_digits() && format.encoding == TimeEncoding::kText &&
                            with_numeric_affinity(cell).is_number() &&
                            parse_time(cell, format, Months::kAllowed).outcome == Outcome::kOk;
  if (!fits_pattern && !counts_time(cell, unit_, format.encoding)) {
    if (const std::optional<Period> named = read_name(cell)) return named;
    if (format.encoding == TimeEncoding::kText && may_be_fiscal_period_or_date(cell, unit_)) return std::nullopt;
  }
  if (format.encoding == TimeEncoding::kNumber) return std::nullopt;
  const ParsedTime parsed = parse_time(cell, format, Months::kAllowed);
  return parsed.outcome == Outcome::kOk ? holding(parsed.time) : std::nullopt;
}

std::optional<Period> Periods::read_year_span(Value cell) const {
  assert(unit_ == Unit::kFiscalYear);
  const std::optional<int> year = parse_year_span(cell);
  if (!year) return std::nullopt;
  // A calendar table may stop before the end of the year in which its last one starts.
  if (listed_ && civil_date(first_day(last_)).year == *year) return last_;
  return of(Day{std::chrono::year{*year} / std::chrono::December / 31});
}

std::string Periods::expected() const {
  std::string name(keyword(unit_));
  std::ranges::replace(name, '_', ' ');
  return "a " + name;
}

std::string Periods::advice(Value cell, const TimeFormat& format) const {
  if (unit_ == Unit::kDay || counts_time(cell, unit_, format.encoding)) return time_advice(cell, format);
  if (const std::optional<PeriodLabel> name = parse_label(unit_, cell)) {
    return "the year " + std::to_string(name->year) + " has no number " + std::to_string(name->number);
  }
  if (std::string options = missing_time_options(cell, format); !options.empty()) return options;
  if (cell.is_text() && std::ranges::none_of(cell.bytes(), is_digit)) return time_advice(cell, format);
  return "write it as " + spell_label(unit_, {2024, 3}) + " or as a date, or set time_format if it counts time";
}

}  // namespace almanac
