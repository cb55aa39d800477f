// The divisions that follow from a rule: days, runs of months, weeks, and runs of weeks.
#include "calendar/division.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "calendar/calendar_table.h"

namespace almanac {
namespace {

using std::chrono::days;

int floor_divide(int dividend, int divisor) { return dividend / divisor - (dividend % divisor < 0 ? 1 : 0); }
int count_since_epoch(Day day) { return static_cast<int>(day.time_since_epoch().count()); }

// Months are counted from January of the year 0.
Day first_of_month(int months) {
  const int year = floor_divide(months, 12);
  return day_of(CivilDate{year, months - 12 * year + 1, 1});
}

// By how many months a fiscal year begins after the calendar year of the same name.
int month_shift(const Calendar& calendar) {
  return calendar.named_by_start ? calendar.fiscal_end % 12 : calendar.fiscal_end - 12;
}

PeriodLabel label_in_equal_years(Period period, int per_year) {
  const int year = floor_divide(period.index, per_year);
  return {year, period.index - year * per_year + 1};
}

std::optional<Period> find_in_equal_years(PeriodLabel label, int per_year) {
  if (label.number > per_year) return std::nullopt;
  return Period{label.year * per_year + label.number - 1};
}

// Where the fiscal years of a calendar without a table begin.
class FiscalYears {
 public:
  explicit FiscalYears(Calendar calendar) : calendar_(std::move(calendar)) {}

  Day first_day(int year) const {
    if (!calendar_.pattern) return first_of_month(12 * year + month_shift(calendar_));
    const WeekPattern& pattern = *calendar_.pattern;
    const int ended_in = calendar_.named_by_start && pattern.month != 12 ? year : year - 1;
    const int day = std::min(pattern.day, days_in_month(ended_in, pattern.month));
    const Day latest = day_of(CivilDate{ended_in, pattern.month, day}) + days{pattern.nearest ? 3 : 0};
    return latest - (std::chrono::weekday{latest} - pattern.last_weekday) + days{1};
  }

  int of(Day day) const {
    int year = civil_date(day).year;
    while (day < first_day(year)) --year;
    while (day >= first_day(year + 1)) ++year;
    return year;
  }

 private:
  Calendar calendar_;
};

class SingleDays : public Division {
 public:
  Period of(Day day) const override { return {count_since_epoch(day)}; }
  Day first_day(Period period) const override { return Day{days{period.index}}; }
  PeriodLabel label(Period period) const override {
    const int year = civil_date(first_day(period)).year;
    return {year, period - of(first_of_month(12 * year)) + 1};
  }
  std::optional<Period> find(PeriodLabel sought) const override {
    const Period period = of(first_of_month(12 * sought.year)) + (sought.number - 1);
    return label(period).year == sought.year ? std::optional(period) : std::nullopt;
  }
};

class MonthRuns : public Division {
 public:
  MonthRuns(int length, int shift) : length_(length), shift_(shift) {}

  Period of(Day day) const override {
    const CivilDate date = civil_date(day);
    return {floor_divide(12 * date.year + date.month - 1 - shift_, length_)};
  }
  Day first_day(Period period) const override { return first_of_month(period.index * length_ + shift_); }
  PeriodLabel label(Period period) const override { return label_in_equal_years(period, 12 / length_); }
  std::optional<Period> find(PeriodLabel sought) const override { return find_in_equal_years(sought, 12 / length_); }

 private:
  int length_;
  int shift_;
};

// The weeks of years that hold 52 or 53 whole ones.
class WholeWeeks : public Division {
 public:
  explicit WholeWeeks(const Calendar& calendar) : years_(calendar), origin_(count_since_epoch(years_.first_day(1))) {}

  Period of(Day day) const override { return {floor_divide(count_since_epoch(day) - origin_, 7)}; }
  Day first_day(Period period) const override { return Day{days{origin_ + 7 * period.index}}; }
  PeriodLabel label(Period period) const override {
    const int year = years_.of(first_day(period));
    return {year, period - of(years_.first_day(year)) + 1};
  }
  std::optional<Period> find(PeriodLabel sought) const override {
    const Period period = of(years_.first_day(sought.year)) + (sought.number - 1);
    return period < of(years_.first_day(sought.year + 1)) ? std::optional(period) : std::nullopt;
  }

 private:
  FiscalYears years_;
  int origin_;
};

// Periods that begin a fixed number of weeks into each fiscal year. The last takes what is left of the year.
class WeekRuns : public Division {
 public:
  WeekRuns(const Calendar& calendar, std::vector<int> starts) : years_(calendar), starts_(std::move(starts)) {}

  Period of(Day day) const override {
    const int year = years_.of(day);
    const auto week = (day - years_.first_day(year)).count() / 7;
    return {year * per_year() + static_cast<int>(std::ranges::upper_bound(starts_, week) - starts_.begin()) - 1};
  }
  Day first_day(Period period) const override {
    const PeriodLabel name = label(period);
    return years_.first_day(name.year) + days{7 * starts_[name.number - 1]};
  }
  PeriodLabel label(Period period) const override { return label_in_equal_years(period, per_year()); }
  std::optional<Period> find(PeriodLabel sought) const override { return find_in_equal_years(sought, per_year()); }

 private:
  int per_year() const { return static_cast<int>(starts_.size()); }

  FiscalYears years_;
  std::vector<int> starts_;
};

std::vector<int> starting_weeks(WeekPattern::Weeks weeks, Unit unit) {
  using enum WeekPattern::Weeks;
  if (unit == Unit::kFiscalYear) return {0};
  if (unit == Unit::kFiscalQuarter) return weeks == k13x4 ? std::vector{0, 12, 24, 36} : std::vector{0, 13, 26, 39};
  const int long_period = weeks == k544 ? 0 : weeks == k454 ? 1 : 2;
  std::vector<int> starts{0};
  for (int period = 0; period < (weeks == k13x4 ? 12 : 11); ++period) {
    starts.push_back(starts.back() + (weeks != k13x4 && period % 3 == long_period ? 5 : 4));
  }
  return starts;
}

std::shared_ptr<const Division> fiscal_weeks(const Calendar& calendar) {
  if (calendar.pattern) return std::make_shared<WholeWeeks>(calendar);
  std::vector<int> starts(53);
  std::iota(starts.begin(), starts.end(), 0);
  return std::make_shared<WeekRuns>(calendar, std::move(starts));
}

}  // namespace

// A week belongs to the year that has most of its days, so that year ends on the week's end nearest 31 December.
Calendar Calendar::week_years() const {
  return {.week_start = week_start, .pattern = WeekPattern{.last_weekday = week_start - days{1}, .nearest = true}};
}

std::shared_ptr<const Division> make_division(const Calendar& calendar, Unit unit) {
  if (unit == Unit::kDay) return std::make_shared<SingleDays>();
  if (unit == Unit::kWeek) return fiscal_weeks(calendar.week_years());
  if (!is_fiscal(unit)) return std::make_shared<MonthRuns>(months_in(unit), 0);
  if (calendar.table) return calendar.table->division(unit);
  if (unit == Unit::kFiscalWeek) return fiscal_weeks(calendar);
  if (calendar.pattern) return std::make_shared<WeekRuns>(calendar, starting_weeks(calendar.pattern->weeks, unit));
  return std::make_shared<MonthRuns>(months_in(unit), month_shift(calendar));
}

}  // namespace almanac
