#include "timeseries/windows.h"

#include <algorithm>
#include <limits>

namespace almanac::timeseries {
namespace {

using Shape = PeriodType::Shape;

constexpr std::chrono::days kDay{1};
constexpr Day kBeforeAllDays = kFirstDay - kDay;
constexpr Period kBeforeAllBuckets{std::numeric_limits<std::int32_t>::min()};

// The days from `from` up to but not including `to`.
struct Days {
  Day from;
  Day to;
};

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
  WindowRule(const Frame& frame, const PeriodType& type, int fiscal_end)
      : frame_(frame),
        grain_(frame.grain),
        type_(type),
        spans_(spans_of(frame.calendar, grain_.unit(), type, fiscal_end)),
        ruler_(ruler_of(frame.calendar, grain_, type)),
        cut_(cut()) {}

  Day cut_day() const { return cut_; }

  std::optional<Window> window(Period period) const {
    const std::optional<Days> days = type_.has_span() ? in_span(period) : in_periods(period);
    if (!days) return std::nullopt;
    if (frame_.whole_from && days->from < *frame_.whole_from && type_.shape != Shape::kInception) return std::nullopt;
    const Window window{bucket_from(days->from), bucket_from(std::min(days->to, cut_))};
    return window.empty() ? std::nullopt : std::optional(window);
  }

 private:
  std::optional<Days> in_periods(Period period) const {
    const std::optional<Period> moved = type_.years_back == 0 ? period : grain_.years_before(period, type_.years_back);
    if (!moved) return std::nullopt;
    return Days{type_.shape == Shape::kInception ? kBeforeAllDays : start_of(*moved + type_.start_offset),
                start_of(*moved + (type_.end_offset + 1))};
  }

  std::optional<Days> in_span(Period period) const {
    const std::optional<Days> days = type_.shape == Shape::kToDate ? to_date(period) : whole_span(period);
    if (!days) return std::nullopt;
    return Days{shifted(days->from, type_.start_offset), shifted(days->to, type_.end_offset)};
  }

  std::optional<Days> whole_span(Period period) const {
    const std::optional<Period> span = spans_.years_before(spans_.of(grain_.last_day(period)), type_.years_back);
    if (!span) return std::nullopt;
    return Days{spans_.first_day(*span), spans_.first_day(*span + 1)};
  }

  std::optional<Days> to_date(Period period) const {
    const std::optional<Day> last = moved_last_day(period);
    if (!last) return std::nullopt;
    return Days{spans_.first_day(spans_.of(*last)), *last + kDay};
  }

  // The output period's last day, or its counterpart in an earlier year.
  std::optional<Day> moved_last_day(Period period) const {
    const Day last = grain_.last_day(period);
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

  // The day after the last that the type may count.
  Day cut() const {
    const int years = type_.years_back + (type_.custom ? whole_years_in(-type_.end_offset) : 0);
    if (!frame_.as_of || !type_.cut_at_as_of || years == 0 || !ruler_.covers(*frame_.as_of)) return kLastDay + kDay;
    return earlier(*frame_.as_of, years, frame_.as_of_month && ruler_.whole_months()).value_or(kBeforeAllDays) + kDay;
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

  Period bucket_from(Day day) const {
    const Periods& buckets = frame_.buckets;
    if (buckets.covers(day)) return buckets.of(day);
    return day < buckets.first_day(buckets.first()) ? buckets.first() : buckets.last() + 1;
  }

  const Frame& frame_;
  const Periods& grain_;
  const PeriodType& type_;
  Periods spans_;
  Periods ruler_;
  Day cut_;
};

}  // namespace

Unit bucket_unit(const Calendar& calendar, Unit grain, std::span<const PeriodType> types) {
  if (std::ranges::all_of(types, [&](const PeriodType& type) { return is_nested(calendar, grain, type); }))
    return grain;
  const bool whole_months = std::ranges::all_of(types, [&](const PeriodType& type) {
    return !type.has_span() || spans_of(calendar, grain, type, 12).whole_months();
  });
  return whole_months && Periods(calendar, grain).whole_months() ? Unit::kMonth : Unit::kDay;
}

std::span<const Window> Windows::of(std::size_t type, int fiscal_end, InterruptCheck& interrupts) {
  const FiscalRule& fiscal = types_[type].fiscal;
  if (!fiscal.column) fiscal_end = fiscal.end != 0 ? fiscal.end : 12;
  if (const auto found = known_.find({type, fiscal_end}); found != known_.end()) return found->second;

  std::vector<Window> windows(frame_.size(), {kBeforeAllBuckets, kBeforeAllBuckets});
  if (fiscal_end != 0) {
    const WindowRule rule(frame_, types_[type], fiscal_end);
    Period latest = kBeforeAllBuckets;
    Period period = frame_.start;
    for (Window& window : windows) {
      interrupts.poll();
      window = rule.window(period).value_or(Window{latest, latest});
      latest = window.to;
      ++period;
    }
  }
  return known_[{type, fiscal_end}] = std::move(windows);
}

std::vector<Day> Windows::cuts() const {
  std::vector<Day> days;
  days.reserve(types_.size());
  for (const PeriodType& type : types_) days.push_back(WindowRule(frame_, type, 12).cut_day());
  std::ranges::sort(days);
  return days;
}

Window Windows::reach(InterruptCheck& interrupts) {
  Window all{frame_.buckets.last() + 1, frame_.buckets.first()};
  for (std::size_t type = 0; type < types_.size(); ++type) {
    for (int fiscal_end = types_[type].fiscal.column ? 1 : 12; fiscal_end <= 12; ++fiscal_end) {
      for (const Window& window : of(type, fiscal_end, interrupts)) {
        if (!window.empty()) all = {std::min(all.from, window.from), std::max(all.to, window.to)};
      }
    }
  }
  return all;
}

}  // namespace almanac::timeseries
