#include "timeseries/windows.h"

#include <algorithm>
#include <utility>

#include "timeseries/clock_windows.h"

namespace almanac::timeseries {
namespace {

using Shape = PeriodType::Shape;

constexpr Day kBeforeAllDays = kFirstDay - kOneDay;

// Is each span of the type made of whole output periods, which are numbered within the span's own years?
bool is_nested(const Calendar& calendar, Unit grain, const PeriodType& type) {
  if (!type.has_span() || grain == Unit::kDay) return true;
  if (is_fiscal(grain) != type.is_fiscal() || type.fiscal.is_own()) return false;
  if (grain == type.span || months_in(type.span) == 12) return true;
  return months_in(grain) > 0 || (grain == Unit::kFiscalWeek && calendar.pattern.has_value());
}

Periods spans_of(const Calendar& calendar, Unit grain, const PeriodType& type, int fiscal_end) {
  if (type.fiscal.is_own()) return {Calendar{.fiscal_end = fiscal_end}, type.span};
  if (grain == Unit::kWeek && type.span == Unit::kYear) return {calendar.week_years(), Unit::kFiscalYear};
  return {calendar, type.span};
}

// The periods by whose numbers a day finds its place in an earlier year. By months, that is the same date.
Periods ruler_of(const Calendar& calendar, const Periods& grain, const PeriodType& type) {
  if (grain.unit() != Unit::kDay && !grain.whole_months() && is_nested(calendar, grain.unit(), type)) return grain;
  const bool own_periods = type.is_fiscal() && !type.fiscal.is_own() && !calendar.follows_months();
  return {calendar, own_periods ? Unit::kFiscalPeriod : Unit::kMonth};
}

// The period of the same number, or else the last of that year if that year has fewer.
std::optional<Period> same_or_last(const Periods& periods, Period period, int years_back) {
  for (PeriodLabel label = periods.label(period); label.number > 0; --label.number) {
    if (const std::optional<Period> found = periods.find({label.year - years_back, label.number})) return found;
  }
  return std::nullopt;
}

// The windows of one type.
class WindowRule {
 public:
  // `fiscal_end` counts where the type has a fiscal end column.
  WindowRule(const OutputPeriods& periods, std::optional<AsOf> as_of, PeriodType type, int fiscal_end)
      : as_of_(as_of),
        grain_(periods.grain),
        type_(std::move(type)),
        spans_(spans_of(periods.calendar, grain_.unit(), type_, type_.fiscal.column ? fiscal_end : type_.fiscal.end)),
        ruler_(ruler_of(periods.calendar, grain_, type_)),
        cut_(cut()) {}

  Day cut_day() const { return cut_; }
  // Where as_of lies so many years earlier.
  Day cut_day(int years) const {
    if (!as_of_ || years == 0 || !ruler_.covers(as_of_->day)) return kAllDays.to;
    return earlier(as_of_->day, years, as_of_->whole_month && ruler_.whole_months()).value_or(kBeforeAllDays) + kOneDay;
  }

  std::optional<DayWindow> uncut_window(Period period) const {
    return type_.has_span() ? in_span(period) : in_periods(period);
  }

  std::optional<DayWindow> window(Period period, PeriodWindows::InputTraits input) const {
    std::optional<DayWindow> days = uncut_window(period);
    if (!days) return std::nullopt;
    if (input.whole_from && days->from < *input.whole_from && type_.shape != Shape::kInception) return std::nullopt;
    if (!input.is_plan) {
      days->to = std::min(days->to, cut_);
    } else if (as_of_ && type_.is_to_date() && holds(period, as_of_->day)) {
      days->to = std::min({days->to, cut_, as_of_->day + kOneDay});
    }
    return days->empty() ? std::nullopt : days;
  }

 private:
  bool holds(Period period, Day day) const { return grain_.covers(day) && grain_.of(day) == period; }

  std::optional<DayWindow> in_periods(Period period) const {
    const std::optional<Period> moved = type_.years_back == 0 ? period : grain_.years_before(period, type_.years_back);
    if (!moved) return std::nullopt;
    if (type_.shape == Shape::kDays) {
      Day last = grain_.last_day(*moved);
      if (as_of_ && holds(period, as_of_->day)) last = std::min({last, as_of_->day, cut_ - kOneDay});
      const auto day_at = [&](int offset) { return std::max(last + offset * kOneDay, kBeforeAllDays); };
      return DayWindow{day_at(type_.start_offset), day_at(type_.end_offset + 1)};
    }
    return DayWindow{type_.shape == Shape::kInception ? kBeforeAllDays : start_of(*moved + type_.start_offset),
                     start_of(*moved + (type_.end_offset + 1))};
  }

  std::optional<DayWindow> in_span(Period period) const {
    const std::optional<DayWindow> days = type_.shape == Shape::kToDate ? to_date(period) : whole_span(period);
    if (!days) return std::nullopt;
    return DayWindow{shifted(days->from, type_.start_offset), shifted(days->to, type_.end_offset)};
  }

  std::optional<DayWindow> whole_span(Period period) const {
    const std::optional<Period> span = spans_.years_before(spans_.of(grain_.last_day(period)), type_.years_back);
    if (!span) return std::nullopt;
    return DayWindow{spans_.first_day(*span), spans_.first_day(*span + 1)};
  }

  std::optional<DayWindow> to_date(Period period) const {
    const std::optional<Day> last = moved_last_day(period);
    if (!last) return std::nullopt;
    return DayWindow{spans_.first_day(spans_.of(*last)), *last + kOneDay};
  }

  // The output period's last day, or its counterpart in an earlier span or year.
  std::optional<Day> moved_last_day(Period period) const {
    const Day last = grain_.last_day(period);
    if (type_.span_before) return span_earlier(last);
    if (type_.years_back == 0) return last;
    // Week 53 has no counterpart, although the year up to it has.
    const bool is_own_span = type_.span == ruler_.unit() && type_.span == grain_.unit();
    if (is_own_span && !grain_.years_before(period, type_.years_back)) return std::nullopt;
    const bool ends_period = ruler_.unit() == grain_.unit() || (ruler_.whole_months() && grain_.whole_months());
    return earlier(last, type_.years_back, ends_period);
  }

  // The day at the same place in the ruler's period of the same number, or with `to_end` that period's last.
  std::optional<Day> earlier(Day day, int years, bool to_end) const {
    const Period period = ruler_.of(day);
    const std::optional<Period> moved = same_or_last(ruler_, period, years);
    if (!moved) return std::nullopt;
    if (to_end || ruler_.label(*moved).number != ruler_.label(period).number) return ruler_.last_day(*moved);
    return ruler_.nth_day(*moved, (day - ruler_.first_day(period)).count() + 1);
  }

  // The day as far into the span before as `day` is into its own. A span's last day stands for all of it, and in a
  // report by whole months so does a month's.
  std::optional<Day> span_earlier(Day day) const {
    const Period span = spans_.of(day);
    if (span == spans_.first()) return std::nullopt;
    if (day == spans_.last_day(span)) return spans_.last_day(span - 1);
    if (grain_.whole_months() && civil_date(day + kOneDay).day == 1)
      return add_months(day + kOneDay, -months_in(type_.span)) - kOneDay;
    return spans_.nth_day(span - 1, (day - spans_.first_day(span)).count() + 1);
  }

  // Never before what the last whole month reaches: 1 March may be day 60 of its quarter, yet February goes to
  // 30 November, which is day 61.
  std::optional<Day> cut_in_span_before(Day as_of) const {
    const Day month_before = as_of - std::chrono::days{civil_date(as_of).day};
    const bool by_month = grain_.whole_months() && months_in(grain_.unit()) == 1 && month_before >= kFirstDay;
    return std::max(span_earlier(as_of), by_month ? span_earlier(month_before) : std::nullopt);
  }

  // The day after the last that the type may count.
  Day cut() const {
    if (!as_of_ || !type_.cut_at_as_of || !ruler_.covers(as_of_->day)) return kAllDays.to;
    if (type_.span_before) return cut_in_span_before(as_of_->day).value_or(kBeforeAllDays) + kOneDay;
    return cut_day(type_.years_back + (type_.custom ? whole_years_in(-type_.end_offset) : 0));
  }

  // 0 unless that many output periods always make a whole number of years.
  int whole_years_in(int periods) const {
    if (periods <= 0 || months_in(grain_.unit()) == 0) return 0;
    const Period last = grain_.last();
    const std::optional<Period> year_ago = grain_.years_before(last);
    return year_ago && periods % (last - *year_ago) == 0 ? periods / (last - *year_ago) : 0;
  }

  Day start_of(Period period) const { return period < grain_.first() ? kBeforeAllDays : grain_.first_day(period); }

  // The day at the same place, so many output periods away.
  Day shifted(Day day, int offset) const {
    if (offset == 0) return day;
    const bool past_end = day > grain_.last_day(grain_.last());
    if (!past_end && !grain_.covers(day)) return day;
    const Period period = past_end ? grain_.last() + 1 : grain_.of(day);
    const Period moved = period + offset;
    if (moved < grain_.first() || moved > grain_.last()) return start_of(moved);
    if (grain_.whole_months() && spans_.whole_months()) return add_months(day, offset * months_in(grain_.unit()));
    return grain_.nth_day(moved, (day - grain_.first_day(period)).count() + 1);
  }

  std::optional<AsOf> as_of_;
  const Periods& grain_;
  PeriodType type_;
  Periods spans_;
  Periods ruler_;
  Day cut_;
};

// The windows of a type after its moves. Each move leaves a type in force, a period to take its window for, and an
// as_of. A year back stays a part of the type for as long as it can, so that YTD at SPLY is LYTD on any calendar.
class MovedWindowRule {
 public:
  MovedWindowRule(const OutputPeriods& periods, const PeriodType& type, int fiscal_end)
      : periods_(periods), fiscal_end_(fiscal_end), as_of_(periods.as_of), type_(type) {
    for (const PeriodType& move : type.moves) {
      if (!move.custom && move.name == "SPLY") {
        ++type_.years_back;
        ++years_;
        if (type_.span_before) step_back(0);
      } else if (!move.custom && move.name == "PP") {
        step_back(1);
      } else {
        switch_to(move);
      }
    }
    last_.emplace(rule());
    cut_ = std::min(cut_, last_->cut_day(years_));
  }

  Day cut_day() const { return std::min(cut_, last_->cut_day()); }

  std::optional<DayWindow> window(Period output, PeriodWindows::InputTraits input) const {
    std::optional<Period> period = output;
    for (auto step = steps_.begin(); period && step != steps_.end(); ++step) period = (*step)(*period);
    std::optional<DayWindow> days = period ? last_->window(*period, input) : std::nullopt;
    if (days && !input.is_plan) days->to = std::min(days->to, cut_);
    return days && !days->empty() ? days : std::nullopt;
  }

 private:
  WindowRule rule() const { return {periods_, as_of_, type_, fiscal_end_}; }

  void move_as_of(Day cut) {
    if (cut == kAllDays.to) return;
    cut_ = std::min(cut_, cut);
    as_of_->day = cut_ - kOneDay;
  }

  // By the years that the type has taken on, and then by so many periods.
  void step_back(int count) {
    move_as_of(rule().cut_day(years_));
    type_.years_back -= years_;
    steps_.emplace_back([&grain = periods_.grain, years = std::exchange(years_, 0), count](Period period) {
      const std::optional<Period> moved = years == 0 ? period : grain.years_before(period, years);
      return moved && *moved - count >= grain.first() ? std::optional(*moved - count) : std::nullopt;
    });
  }

  void switch_to(const PeriodType& type) {
    const WindowRule in_force = rule();
    move_as_of(std::min(in_force.cut_day(), in_force.cut_day(std::exchange(years_, 0))));
    type_ = type;
    steps_.emplace_back([&grain = periods_.grain, in_force](Period period) {
      const std::optional<DayWindow> days = in_force.uncut_window(period);
      return days && !days->empty() && grain.covers(days->to - kOneDay) ? std::optional(grain.of(days->to - kOneDay))
                                                                        : std::nullopt;
    });
  }

  const OutputPeriods& periods_;
  int fiscal_end_;
  std::optional<AsOf> as_of_;
  PeriodType type_;
  int years_ = 0;  // of type_.years_back, those that moves have added
  Day cut_ = kAllDays.to;
  std::vector<std::function<std::optional<Period>(Period)>> steps_;
  std::optional<WindowRule> last_;
};

template <class Test>
bool holds_for_all(std::span<const PeriodType> types, const Test& test) {
  return std::ranges::all_of(
      types, [&](const PeriodType& type) { return test(type) && std::ranges::all_of(type.moves, test); });
}

}  // namespace

Unit bucket_unit(const Calendar& calendar, Unit grain, std::span<const PeriodType> types) {
  if (std::ranges::any_of(types, &PeriodType::counts_days)) return Unit::kDay;
  if (holds_for_all(types, [&](const PeriodType& type) { return is_nested(calendar, grain, type); })) return grain;
  const bool whole_months = holds_for_all(types, [&](const PeriodType& type) {
    return !type.has_span() || spans_of(calendar, grain, type, 12).whole_months();
  });
  return whole_months && Periods(calendar, grain).whole_months() ? Unit::kMonth : Unit::kDay;
}

std::vector<Periods> longer_units(const Calendar& calendar, Unit grain) {
  if (is_fiscal(grain))
    return {{calendar, Unit::kFiscalPeriod}, {calendar, Unit::kFiscalQuarter}, {calendar, Unit::kFiscalYear}};
  return {{calendar, Unit::kQuarter},
          grain == Unit::kWeek ? Periods(calendar.week_years(), Unit::kFiscalYear) : Periods(calendar, Unit::kYear)};
}

std::vector<Day> as_of_cuts(const OutputPeriods& periods, std::span<const PeriodType> types) {
  std::vector<Day> days;
  days.reserve(types.size());
  for (const PeriodType& type : types) days.push_back(MovedWindowRule(periods, type, 12).cut_day());
  std::ranges::sort(days);
  return days;
}

std::span<const Interval> PeriodWindows::of(std::size_t type, int fiscal_end, InterruptCheck& interrupts) {
  if (!types_[type].fiscal_column()) fiscal_end = 12;
  if (const auto found = known_.find({type, fiscal_end}); found != known_.end()) return found->second;
  if (periods_.clock && fiscal_end != 0)
    return known_[{type, fiscal_end}] = finished(under_a_day(types_[type], fiscal_end, interrupts));

  std::vector<Interval> windows(periods_.size(), kNoTime);
  if (fiscal_end != 0) {
    const MovedWindowRule rule(periods_, types_[type], fiscal_end);
    Period period = periods_.start;
    for (Interval& window : windows) {
      interrupts.poll();
      if (const std::optional<DayWindow> days = rule.window(period, input_)) window = {days->from, days->to};
      ++period;
    }
  }
  return known_[{type, fiscal_end}] = finished(std::move(windows));
}

std::vector<Interval> PeriodWindows::under_a_day(const PeriodType& type, int fiscal_end,
                                                 InterruptCheck& interrupts) const {
  ClockWindowRule rule(*periods_.clock, type, [&](const PeriodType& part) -> ClockWindowRule::DayRule {
    return [this, by_days = WindowRule(periods_, std::nullopt, part, fiscal_end)](Day day) {
      return by_days.uncut_window(periods_.grain.of(day));
    };
  });
  const Instant cut = periods_.clock->midnight(MovedWindowRule(periods_, type, fiscal_end).cut_day());
  std::vector<Interval> windows;
  for (Period period = periods_.start; period <= periods_.end; ++period) {
    interrupts.poll();
    windows.push_back(rule.window(periods_.start_of(period), input_.whole_from).value_or(kNoTime));
    windows.back().to = std::min(windows.back().to, cut);
  }
  return windows;
}

std::vector<Interval> PeriodWindows::finished(std::vector<Interval> windows) const {
  const std::optional<ClockPeriods>& clock = periods_.clock;
  Instant latest = clock ? Bucket::kEarliest : kBeforeAllDays;
  for (Interval& window : windows) {
    if (input_.holds_intervals && periods_.as_of)
      window.to = std::min(window.to, periods_.midnight(periods_.as_of->day + kOneDay));
    if (input_.holds_intervals && !window.empty())
      window.from = clock ? clock->after(window.to, -1) : window.to - kOneDay;
    if (window.empty()) window = {latest, latest};
    latest = window.to;
  }
  return windows;
}

void PeriodWindows::for_each(InterruptCheck& interrupts, const std::function<void(DayWindow)>& visit) {
  for (std::size_t type = 0; type < types_.size(); ++type) {
    for (int fiscal_end = types_[type].fiscal_column() ? 1 : 12; fiscal_end <= 12; ++fiscal_end) {
      for (const Interval& window : of(type, fiscal_end, interrupts)) visit(days_met(window));
    }
  }
}

DayWindow PeriodWindows::reach(InterruptCheck& interrupts) {
  DayWindow all{};
  for_each(interrupts, [&](DayWindow window) { all.cover(window); });
  return all;
}

}  // namespace almanac::timeseries
