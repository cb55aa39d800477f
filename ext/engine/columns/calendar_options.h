// The options that describe a calendar, for every operator and function that cuts time into periods.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "calendar/calendar.h"
#include "calendar/clock_periods.h"
#include "engine/bind/bind_context.h"
#include "engine/scan/execution_context.h"
#include "options/options.h"

namespace almanac {

// fiscal_end, fiscal_year_name, week_start and calendar.
OptionList calendar_options();

// day, week, month, quarter, year, fiscal_week, fiscal_period, fiscal_quarter or fiscal_year.
Unit unit_of(const Option& option);
// One of those, or hour, minute or a duration that divides a day.
Grain grain_of(const Option& option);
Grain grain_named(std::string_view name);

// By the clock of the format's days.
Day today(const TimeFormat& format);

// Throws under time_format=number, whose times are on no calendar.
void require_dates(const Options& options, const TimeFormat& format);

// A calendar as a definition holds it. Copies share one calendar table.
class CalendarSource {
 public:
  // ISO weeks, and fiscal years that are calendar years.
  CalendarSource() = default;
  // What `options` leave out is as in `outer`; their fiscal_end or calendar replaces both of its. A calendar table
  // becomes the context's next input, so ask for the operator's main input first. The table's dates are read under its
  // own time_options(), else under `format`.
  CalendarSource(const Options& options, BindContext& context, const TimeFormat& format, const CalendarSource& outer);
  CalendarSource(const Options& options, BindContext& context, const TimeFormat& format = {});

  // A calendar table is read once per ExecutionContext. Throws if it has a gap or an overlap, naming the periods.
  Calendar load(ExecutionContext& context) const;
  // Reads no table unless the unit is a fiscal one.
  Periods periods(ExecutionContext& context, Unit unit) const {
    return {is_fiscal(unit) ? load(context) : rules_, unit};
  }

  bool has_table() const { return table_ != nullptr; }
  // All of the calendar but its table.
  const Calendar& rules() const { return rules_; }

 private:
  void define_table(const Options& record, BindContext& context, const TimeFormat& format);
  std::shared_ptr<const CalendarTable> read_table(ExecutionContext& context) const;

  Calendar rules_;
  const Input* table_ = nullptr;
  std::vector<std::size_t> columns_;  // year, period, from, to, and perhaps quarter
  TimeFormat format_;
};

}  // namespace almanac
