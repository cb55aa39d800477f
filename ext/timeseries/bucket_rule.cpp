#include "timeseries/bucket_rule.h"

#include <algorithm>
#include <string>

#include "calendar/period_names.h"
#include "engine/bind/front_end.h"
#include "values/error.h"

namespace almanac::timeseries {
namespace {

std::string advice_for(Value cell, const TimeFormat& format) {
  if (with_numeric_affinity(cell).is_number()) return time_advice(cell, format);
  if (parse_year_span(cell) || parse_label(Unit::kFiscalYear, cell))
    return "if it names a fiscal year, set input_unit=fiscal_year, and the year's last month as fiscal_end";
  if (parse_label(Unit::kFiscalWeek, cell) || parse_label(Unit::kFiscalQuarter, cell))
    return "if it names a week or a quarter, say which with input_unit: week, quarter, fiscal_week or fiscal_quarter";
  return time_advice(cell, format);
}

}  // namespace

BucketRule::BucketRule(const ReportDefinition& definition, const ReportInput& input, const Calendar& calendar)
    : input_(input),
      formats_(input.times),
      grain_(definition.grain),
      fiscal_(calendar, Unit::kFiscalPeriod),
      coarsest_(calendar, bucket_unit(calendar, definition.grain, definition.types)),
      by_day_(definition.range.has_as_of()),  // the cut may fall on any day
      keeps_lengths_(by_day_ || input.is_plan) {
  if (definition.period_length) clock_.emplace(*definition.period_length, definition.times);
  if (input.unit) input_unit_.emplace(calendar, *input.unit);
  if (input.is_plan) {
    named_units_ = longer_units(calendar, is_fiscal(definition.grain) ? definition.grain : Unit::kMonth);
    named_units_.emplace_back(calendar, is_fiscal(definition.grain) ? Unit::kFiscalWeek : Unit::kWeek);
    if (!input.unit && !is_fiscal(grain_))
      fiscal_twins_ = {{calendar, Unit::kFiscalQuarter}, {calendar, Unit::kFiscalYear}};
    has_own_fiscal_years_ = std::ranges::any_of(
        definition.types, [](const PeriodType& type) { return type.fiscal.is_own() && type.fiscal.end != 12; });
  } else if (coarsest_.unit() == definition.grain) {
    named_units_.push_back(coarsest_);
  }
}

BucketRule::BucketRule(const ReportDefinition& definition, const ReportInput& input, const ReportRange& range)
    : BucketRule(definition, input, range.calendar) {
  if (!holds_intervals(input.table)) formats_ = ZonedFormats(on_clock(input.times, rules_of(range.format).local_zone));
  clock_ = range.clock;
  by_day_ = range.as_of_last || holds_intervals(input.table);
  if (const AskedPeriods* asked = asked_periods(input.table)) {
    counts_undated_ = input.table.state().supplied->counts_undated;
    follows_grain_ = !asked->is_stretch;
    by_day_ |= asked->splits_periods || (asked->admits && follows_grain_);
    if (!holds_intervals(input.table)) admits_ = asked->admits;
  }
  if (!range.as_of) return;
  cuts_ = as_of_cuts({.calendar = range.calendar, .grain = range.grain, .as_of = range.as_of}, definition.types);
  if (input.is_plan) {
    cuts_.insert(std::ranges::upper_bound(cuts_, range.as_of->day), range.as_of->day + kOneDay);
  } else {
    last_counted_ = range.as_of->day;
  }
}

void BucketRule::cut_at(const std::set<Day>& edges) {
  edges_ = edges;
  std::ranges::copy_if(edges, std::back_inserter(cuts_), [](Day day) { return kAllDays.contains(day); });
  std::ranges::sort(cuts_);
}

BucketRule BucketRule::for_extent() const {
  BucketRule rule = admitting_all_days();
  rule.by_day_ = rule.keeps_lengths_ = true;
  rule.follows_grain_ = rule.counts_undated_ = false;
  return rule;
}

BucketRule BucketRule::admitting_all_days() const {
  BucketRule rule = *this;
  rule.admits_ = {};
  return rule;
}

const RowTime* BucketRule::locate(Value cell, Value zone, Diagnostics& diagnostics, RowKey key) {
  const TimeFormat* zoned = formats_.of(zone);
  if (zoned == nullptr) {
    diagnostics.unreadable(zone, "a time zone", input_.table[*input_.zone_column].name, key,
                           "time_zone_column takes a name such as 'Europe/Berlin', or up to 24 hours either way");
    return nullptr;
  }
  const TimeCell found = read(cell, *zoned);
  if (found.outcome != Outcome::kOk || is_cut_across(found.days)) {
    complain(cell, found, diagnostics, key);
    return nullptr;
  }
  if (could_be_fiscal(cell, found)) reject_bare_period(cell, found.unit, diagnostics, key);
  if (clock_ || found.days.from != latest_days_.from || found.days.to != latest_days_.to) {
    const std::optional<Bucket> bucket = clock_ ? counted_bucket(found.time.instant) : counted_bucket(found.days);
    if (!bucket) return nullptr;
    latest_.bucket = *bucket;
    latest_days_ = found.days;
  }
  latest_.time = found.time;
  return &latest_;
}

std::optional<DayWindow> BucketRule::read_quietly(Value cell, Value zone, Time& time) const {
  const TimeFormat* zoned = formats_.of(zone);
  if (zoned == nullptr) return std::nullopt;
  try {
    const TimeCell found = read(cell, *zoned);
    if (found.outcome != Outcome::kOk || is_cut_across(found.days) || could_be_fiscal(cell, found)) return std::nullopt;
    time = found.time;
    return found.days;
  } catch (const Error&) {  // outside the calendar
    return std::nullopt;
  }
}

std::optional<Bucket> BucketRule::counted_bucket(DayWindow days) const {
  if (days.from == kLastDay && counts_undated_) return Bucket::of(kLastDay);
  if ((days.from > last_counted_ && last_counted_ != kLastDay) || !is_admitted(days)) return std::nullopt;
  fiscal_.require(days.from);
  return bucket_of(days);
}

bool BucketRule::is_admitted(DayWindow days) const {
  if (!admits_) return true;
  const bool is_in = admits_(days.from);
  for (Day day = days.from + kOneDay; day < days.to; day += kOneDay) {
    if (admits_(day) == is_in) continue;
    throw Error("the conditions on time leave gaps in the period from " + spell_day(days.from) + ", which " +
                input_.time_name() + " gives whole; group by the unit that they name, or keep to whole periods");
  }
  return is_in;
}

std::optional<Bucket> BucketRule::counted_bucket(Instant instant) const {
  const Instant start = clock_->start_of(instant);
  const Day day = clock_->day_holding(start);
  return counted_bucket(DayWindow{day, day + kOneDay}) ? std::optional(Bucket::starting_at(start)) : std::nullopt;
}

std::optional<Bucket> BucketRule::for_range(Bucket stored) const {
  if ((clock_ ? clock_->day_holding(stored.start()) : stored.first_day()) > last_counted_) return std::nullopt;
  return clock_ ? stored : bucket_of(stored.days());
}

std::optional<DayWindow> BucketRule::days_of(Value cell) const {
  try {
    const TimeCell found = read(cell, format());
    if (found.outcome != Outcome::kOk || is_cut_across(found.days) || !fiscal_.covers(found.days.from))
      return std::nullopt;
    return found.days;
  } catch (const Error&) {  // outside the calendar
    return std::nullopt;
  }
}

bool BucketRule::cover(Value cell, InputExtent& extent) const {
  const std::optional<DayWindow> days = days_of(cell);
  if (days && days->from <= last_counted_) extent.cover(*days);
  return days || is_blank_time(cell, input_.times);
}

Bucket BucketRule::bucket_of(DayWindow days) const {
  if (keeps_lengths_ && days.to - days.from > kOneDay) {
    if ((days.to - days.from).count() > std::int64_t{Bucket::kMostDays}) {
      throw Error("the period from " + spell_day(days.from) +
                  " is longer than the limit of 1024 days for one row; give rows for shorter periods");
    }
    return Bucket::of(days);
  }
  if (by_day_) return Bucket::of(days.from);
  // Days that no cut parts share the bucket of the first.
  const Day opening = follows_grain_ ? coarsest_.first_day(coarsest_.of(days.from)) : kFirstDay;
  const auto later = std::ranges::upper_bound(cuts_, days.from);
  return Bucket::of(later == cuts_.begin() ? opening : std::max(opening, *std::prev(later)));
}

BucketRule::TimeCell BucketRule::read(Value cell, const TimeFormat& format) const {
  const auto whole = [](const Periods& periods, Period period) {
    const Day first = periods.first_day(period);
    return TimeCell{Outcome::kOk, {first}, {first, periods.first_day(period + 1)}, periods.unit()};
  };
  const ParsedTime parsed = parse_time(cell, format, Months::kAllowed);
  if (parsed.outcome == Outcome::kBlank)
    return counts_undated_ ? TimeCell{Outcome::kOk, {kFirstDay}, {kLastDay, kAllDays.to}} : TimeCell{Outcome::kBlank};
  if (input_unit_) {
    std::optional<Period> period = input_.reads_year_spans() ? input_unit_->read_year_span(cell) : std::nullopt;
    if (!period) period = input_unit_->read(cell, format);
    return period ? whole(*input_unit_, *period) : TimeCell{Outcome::kUnreadable};
  }
  if (is_ambiguous(cell)) return {Outcome::kUnreadable};
  if (parsed.outcome == Outcome::kOk) {
    const Day day = parsed.time.written_day();
    if (parsed.time.precision != Precision::kMonth) return {Outcome::kOk, parsed.time, {day, day + kOneDay}};
    return {Outcome::kOk, parsed.time, {day, add_months(day, 1)}, Unit::kMonth};
  }
  // Another report's period, such as 2024-Q3. Bare numbers other than years could mean too many things.
  for (const Periods& periods : named_units_) {
    if (months_in(periods.unit()) != 12 && with_numeric_affinity(cell).is_number()) continue;
    if (const std::optional<Period> period = periods.read_name(cell)) return whole(periods, *period);
  }
  return {Outcome::kUnreadable};
}

bool BucketRule::is_ambiguous(Value cell) const {
  return is_fiscal(grain_) && input_.times.encoding == TimeEncoding::kText && !rules_of(input_.times).pattern &&
         is_period_or_ordinal_date(cell) && parse_time(cell, input_.times).outcome == Outcome::kOk;
}

// Would the name stand for other days as that of a fiscal quarter or year?
bool BucketRule::could_be_fiscal(Value cell, const TimeCell& found) const {
  for (const Periods& fiscal : fiscal_twins_) {
    if (months_in(fiscal.unit()) != months_in(found.unit)) continue;
    const std::optional<Period> twin = fiscal.find(parse_label(found.unit, cell).value_or(PeriodLabel{}));
    return has_own_fiscal_years_ || !twin || fiscal.first_day(*twin) != found.days.from ||
           fiscal.first_day(*twin + 1) != found.days.to;
  }
  return false;
}

void BucketRule::reject_bare_period(Value cell, Unit unit, Diagnostics& diagnostics, RowKey key) const {
  const std::string& column = input_.time_name();
  diagnostics.reject(WarningKind::kAmbiguousPeriod, column, cell, key, [&] {
    const std::string name(keyword(unit));
    return column + " holds " + describe(cell) + ", which could be a calendar or a fiscal " + name +
           "; give the plan input_unit=" + name +
           (has_own_fiscal_years_ ? " if it is the former, and otherwise a row for each month"
                                  : " or input_unit=fiscal_" + name);
  });
}

bool BucketRule::is_cut_across(DayWindow days) const {
  if (days.to - days.from <= kOneDay || input_.is_plan) return false;
  return edges_.upper_bound(days.from) != edges_.lower_bound(days.to) ||
         (follows_grain_ && coarsest_.first_day(coarsest_.of(days.from) + 1) < days.to);
}

void BucketRule::complain(Value cell, const TimeCell& found, Diagnostics& diagnostics, RowKey key) const {
  const std::string& column = input_.time_name();
  if (found.outcome == Outcome::kBlank) {
    diagnostics.warn(WarningKind::kBlankTime, column, cell, key,
                     [&] { return "a row with no time in column " + column + " is left out; give it one"; });
  } else if (found.outcome == Outcome::kOk) {
    const std::string unit(keyword(found.unit));
    const std::string other_report =
        found.unit == grain_ ? "leave out the period types that begin or end within one" : "report by " + unit;
    diagnostics.unreadable(cell, "a day", column, key,
                           "it names a " + unit + ", which this report's periods cut across, so give days, " +
                               other_report + ", or spread it over its days with " + std::string(kPlanAdvice));
  } else if (input_unit_) {
    diagnostics.unreadable(cell, input_unit_->expected(), column, key, input_unit_->advice(cell, input_.times));
  } else if (is_ambiguous(cell)) {
    diagnostics.unreadable(
        cell, "a time", column, key,
        "set input_unit=fiscal_period if it names one, or time_pattern='%Y%j' for a day of the year");
  } else {
    diagnostics.unreadable(cell, "a time", column, key, advice_for(cell, input_.times));
  }
}

}  // namespace almanac::timeseries
