// The one calendar abstraction. A Calendar says where weeks and fiscal years begin; with a Unit it gives Periods, which
// cut the days into numbered stretches with no gap. Months are one case among the others. Every operation is O(1), or
// O(log n) on a calendar table.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "values/time.h"
#include "values/value.h"

namespace almanac {

enum class Unit : std::uint8_t {
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kFiscalWeek,  // seven days at a time from the fiscal year's first
  kFiscalPeriod,
  kFiscalQuarter,
  kFiscalYear,
};

// As the options take it: "fiscal_period".
std::string_view keyword(Unit unit);
inline bool is_fiscal(Unit unit) { return unit >= Unit::kFiscalWeek; }
// On a calendar that follows months; 0 for days and weeks.
int months_in(Unit unit);

// The last day that a time stands for: its own, or a whole month's last.
Day last_day_of(Time time);

// One period of one Periods. Neighbours have consecutive indexes.
struct Period {
  std::int32_t index = 0;

  auto operator<=>(const Period&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the implied 0
  Period operator+(std::int32_t count) const { return {index + count}; }
  Period operator-(std::int32_t count) const { return {index - count}; }
  std::int32_t operator-(Period other) const { return index - other.index; }
  Period& operator++() {
    ++index;
    return *this;
  }
};

// What a period is called: its year, and its number in that year, from 1.
struct PeriodLabel {
  int year;
  int number;

  auto operator<=>(const PeriodLabel&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the implied 0
};

// Fiscal years of 52 or 53 whole weeks.
struct WeekPattern {
  enum class Weeks : std::uint8_t { k445, k454, k544, k13x4 };
  Weeks weeks = Weeks::k445;
  std::chrono::weekday last_weekday = std::chrono::Saturday;
  // The year ends on the last_weekday nearest this date, or else on the last one not after it. A day past the month's
  // end stands for its last.
  bool nearest = false;
  int month = 12;
  int day = 31;
};

class CalendarTable;
class Division;

struct Calendar {
  std::chrono::weekday week_start = std::chrono::Monday;
  bool named_by_start = false;  // fiscal_year_name=start; a table names its years itself
  // Fiscal years follow `table` if there is one, else `pattern`, else they are twelve months that end with fiscal_end.
  int fiscal_end = 12;
  std::optional<WeekPattern> pattern = {};
  std::shared_ptr<const CalendarTable> table = {};

  bool follows_months() const { return !pattern && !table; }
  // A calendar whose fiscal years are the years that this one's weeks are numbered in.
  Calendar week_years() const;
};

// Cheap to copy. It does not refer to the Calendar that it was made from.
class Periods {
 public:
  Periods(const Calendar& calendar, Unit unit);

  Unit unit() const { return unit_; }
  // Does every period begin on the first of a month?
  bool whole_months() const { return whole_months_; }

  // The periods that exist: a calendar table's, or those that touch the years 1 to 9999.
  Period first() const { return first_; }
  Period last() const { return last_; }
  bool covers(Day day) const { return begin_ <= day && day < end_; }

  // These two throw, naming the day, unless covers(day).
  void require(Day day) const;
  Period of(Day day) const;
  // Total: a period before first() begins where first() does, and one after last() where last() has ended. The days
  // stay within the years 1 to 9999, but for the first_day() after the last.
  Day first_day(Period period) const;
  Day last_day(Period period) const { return first_day(period + 1) - std::chrono::days{1}; }
  // The period's n-th day, from 1, stopping at its last.
  Day nth_day(Period period, std::int64_t n) const;

  // Precondition, for these three: the period exists.
  PeriodLabel label(Period period) const;
  // 2024-08-31, 2024-W35, 2024-08, 2024-Q3, 2024 or 2024-P07. Short enough never to allocate.
  std::string spell(Period period) const;
  // The same date (28 February for the 29th), or the period of the same number, if that year has one.
  std::optional<Period> years_before(Period period, int years = 1) const;

  std::optional<Period> find(PeriodLabel label) const;

  // The period that a cell names (2024-W05, 202405, 092004, 20243, 2024007, ...) or, if it holds a time, or a month
  // that lies within one period, the period that holds it. Nothing for a blank or an unreadable cell, which
  // is_blank_time() tells apart. Throws for a date or a year outside a calendar table.
  std::optional<Period> read(Value cell, const TimeFormat& format = {}) const;
  // The period that holds all that `time` stands for.
  std::optional<Period> holding(Time time) const;
  // Only the name of a period of this unit.
  std::optional<Period> read_name(Value cell) const;
  // Of fiscal years: the one that a span such as 2018/19 names, which starts in the first of the two. Throws likewise.
  std::optional<Period> read_year_span(Value cell) const;
  // For Diagnostics::unreadable: "a fiscal period", and what would make the cell readable.
  std::string expected() const;
  std::string advice(Value cell, const TimeFormat& format = {}) const;

 private:
  Unit unit_;
  bool whole_months_;
  bool listed_;
  std::shared_ptr<const Division> division_;
  Day begin_;
  Day end_;
  Period first_;
  Period last_;
};

}  // namespace almanac
