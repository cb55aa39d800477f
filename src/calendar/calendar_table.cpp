#include "calendar/calendar_table.h"

#include <algorithm>
#include <string>

#include "calendar/division.h"
#include "calendar/period_names.h"
#include "values/error.h"

namespace almanac {
namespace {

class ListedDivision : public Division {
 public:
  // In order of days. A label that repeats the last one continues that period.
  void add(PeriodLabel label, Day first_day) {
    if (!labels_.empty() && labels_.back() == label) return;
    labels_.push_back(label);
    starts_.push_back(first_day);
  }
  void close(Day end) { starts_.push_back(end); }
  int size() const { return static_cast<int>(labels_.size()); }

  Period of(Day day) const override {
    return {static_cast<int>(std::ranges::upper_bound(starts_, day) - starts_.begin()) - 1};
  }
  Day first_day(Period period) const override { return starts_[period.index]; }
  PeriodLabel label(Period period) const override { return labels_[period.index]; }
  std::optional<Period> find(PeriodLabel sought) const override {
    const auto found = std::ranges::lower_bound(labels_, sought);
    if (found == labels_.end() || *found != sought) return std::nullopt;
    return Period{static_cast<int>(found - labels_.begin())};
  }

 private:
  std::vector<PeriodLabel> labels_;
  std::vector<Day> starts_;
};

std::string with_days(const ListedPeriod& period) {
  return spell_label(Unit::kFiscalPeriod, period.label) + " (" + spell_day(period.first_day) + " to " +
         spell_day(period.last_day) + ")";
}

void check_neighbours(const ListedPeriod& earlier, const ListedPeriod& later) {
  const auto fail = [&](const std::string& fault, const std::string& advice) {
    throw Error("the calendar table has " + fault + " between the periods " + with_days(earlier) + " and " +
                with_days(later) + "; " + advice);
  };
  const Day next = earlier.last_day + std::chrono::days{1};
  if (later.first_day < next) fail("an overlap", "give each period once, with its own last day in calendar.to");
  if (later.first_day > next) fail("a gap, from " + spell_day(next) + ",", "give every day a period");
  if (later.label <= earlier.label) fail("a repeated or falling number", "number years and periods in order of time");
  if (later.label.year == earlier.label.year && later.quarter < earlier.quarter) {
    fail("a falling quarter", "number the quarters in order of time");
  }
}

void check_sequence(const std::vector<ListedPeriod>& periods) {
  if (periods.empty()) throw Error("the calendar table has no rows; give it one for each fiscal period");
  for (const ListedPeriod& period : periods) {
    if (period.last_day >= period.first_day) continue;
    throw Error("in the calendar table, the period " + with_days(period) + " ends before it begins; correct its days");
  }
  for (std::size_t i = 1; i < periods.size(); ++i) check_neighbours(periods[i - 1], periods[i]);
}

std::shared_ptr<ListedDivision> weeks_of(const ListedDivision& years) {
  auto weeks = std::make_shared<ListedDivision>();
  for (Period year; year.index < years.size(); ++year) {
    PeriodLabel label = years.label(year);
    for (Day day = years.first_day(year); day < years.first_day(year + 1); day += std::chrono::days{7}) {
      weeks->add(label, day);
      ++label.number;
    }
  }
  weeks->close(years.first_day({years.size()}));
  return weeks;
}

}  // namespace

CalendarTable::CalendarTable(std::vector<ListedPeriod> periods) {
  std::ranges::stable_sort(periods, {}, &ListedPeriod::first_day);
  check_sequence(periods);
  begin_ = periods.front().first_day;
  end_ = periods.back().last_day + std::chrono::days{1};

  int per_quarter = 1;
  for (const ListedPeriod& period : periods) per_quarter = std::max(per_quarter, period.label.number / 4);
  // A table of less than a year shows too few numbers to tell; such a one is taken to have twelve periods a year.
  if (periods.front().label.year == periods.back().label.year && end_ - begin_ < std::chrono::days{364}) {
    per_quarter = std::max(per_quarter, 3);
  }
  const auto listed = std::make_shared<ListedDivision>();
  const auto quarters = std::make_shared<ListedDivision>();
  const auto years = std::make_shared<ListedDivision>();
  for (const auto& [label, first_day, last_day, quarter] : periods) {
    listed->add(label, first_day);
    quarters->add({label.year, quarter != 0 ? quarter : std::min(4, (label.number - 1) / per_quarter + 1)}, first_day);
    years->add({label.year, 1}, first_day);
  }
  for (const auto& division : {listed, quarters, years}) division->close(end_);
  divisions_ = {weeks_of(*years), listed, quarters, years};
}

}  // namespace almanac
