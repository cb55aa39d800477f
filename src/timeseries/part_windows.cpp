#include "timeseries/part_windows.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "values/error.h"

namespace almanac::timeseries {
namespace {

bool is_move(const PeriodType& type, std::string_view name) { return !type.custom && type.name == name; }

// The type and those of its moves that take its place.
std::vector<const PeriodType*> types_in_force(const PeriodType& type) {
  std::vector<const PeriodType*> all{&type};
  for (const PeriodType& move : type.moves) {
    if (!is_move(move, "PP") && !is_move(move, "SPLY")) all.push_back(&move);
  }
  return all;
}

bool goes_by_days(const PeriodType& type) {
  using enum PeriodType::Shape;
  const std::vector<const PeriodType*> in_force = types_in_force(type);
  return std::ranges::count(in_force, kDays, &PeriodType::shape) > 0 &&
         std::ranges::count(in_force, kWholeSpan, &PeriodType::shape) == 0;
}

// The end of the days, or that of as_of where it is among them.
Day end_by(const std::optional<AsOf>& as_of, DayWindow days) {
  return as_of && days.contains(as_of->day) ? as_of->day + kOneDay : days.to;
}

bool begins_month(Day day) { return civil_date(day).day == 1; }

int months_between(Day from, Day to) {
  return (civil_date(to).year - civil_date(from).year) * 12 + civil_date(to).month - civil_date(from).month;
}

[[noreturn]] void refuse_for_stretch(const PeriodType& type, const std::string& what_it_needs) {
  throw Error(name_of(type) + " needs " + what_it_needs +
              "; group by a unit of time, or name a period, as in WHERE month = '2024-03'");
}

}  // namespace

const std::string& name_of(const PeriodType& type) {
  return is_move(type, "PERIOD") && !type.moves.empty() ? type.moves[0].name : type.name;
}

void refuse_within_day(const PeriodType& type) {
  throw Error(name_of(type) +
              " needs whole periods, and a condition on hour or minute cuts through one; group by the unit that it "
              "names, or by none");
}

bool has_offsets(const PeriodType& type) {
  const bool counts_periods = type.shape != PeriodType::Shape::kDays;
  return (counts_periods && (type.start_offset != 0 || type.end_offset != 0)) ||
         std::ranges::any_of(type.moves, has_offsets);
}

// For each period that holds some of the days.
std::vector<DayWindow> PartWindows::plain(const PeriodType& type, const Periods& grain, DayWindow days,
                                          bool with_as_of) const {
  const OutputPeriods periods{periods_.calendar, grain, grain.of(days.from), grain.of(days.to - kOneDay),
                              with_as_of ? periods_.as_of : std::nullopt};
  PeriodWindows windows(periods, {&type, 1}, {.is_plan = is_plan_});
  std::vector<DayWindow> all;
  for (const Interval window : windows.of(0, 12, interrupts_)) all.push_back(days_met(window));
  return all;
}

Day PartWindows::moved_end(Day end, int months, bool ends_with_month) const {
  return ends_with_month && begins_month(end) ? add_months(end, months) : add_months(end - kOneDay, months) + kOneDay;
}

// The window of a type that goes by a span, for the day before `end`.
DayWindow PartWindows::up_to(const PeriodType& type, Day end, bool with_as_of) const {
  const auto follows_months = [&](const PeriodType* each) {
    return !each->has_span() || Periods(periods_.calendar, each->span).whole_months();
  };
  const bool by_month =
      ends_with_months_ && begins_month(end) && std::ranges::all_of(types_in_force(type), follows_months);
  return plain(type, {periods_.calendar, by_month ? Unit::kMonth : Unit::kDay}, {end - kOneDay, end}, with_as_of)[0];
}

// The whole period's window ends with the counterpart of that period, in which the part has the same place.
DayWindow PartWindows::of_part(const PeriodType& type, DayWindow part, DayWindow whole) const {
  using enum PeriodType::Shape;
  const Periods& grain = periods_.grain;
  const std::vector<const PeriodType*> in_force = types_in_force(type);
  const PeriodType& last = *in_force.back();
  if (whole.empty() || std::ranges::count(in_force, kWholeSpan, &PeriodType::shape) > 0) return whole;
  // A week may end in another month than its part does.
  if (last.shape == kToDate && !has_offsets(type) && (grain.unit() != Unit::kWeek || last.span != Unit::kYear))
    return up_to(type, part.to, false);

  const Period own = grain.of(part.from);
  const Period other = grain.of(whole.to - kOneDay);
  const Day first = grain.first_day(own);
  const int months = months_between(first, grain.first_day(other));
  const auto counterpart = [&](Day day) {
    return grain.whole_months() ? add_months(day, months) : grain.nth_day(other, (day - first).count() + 1);
  };
  if (part.to < grain.first_day(own + 1)) {
    const bool ends_with_month = ends_with_months_ || !begins_month(part.to) || months % 12 != 0;
    whole.to = std::min(whole.to, grain.whole_months() ? moved_end(part.to, months, ends_with_month)
                                                       : counterpart(part.to - kOneDay) + kOneDay);
  }
  if (last.shape == kRange && last.start_offset == last.end_offset) whole.from = counterpart(part.from);
  return whole;
}

std::vector<DayWindow> PartWindows::of_parts(const PeriodType& type, std::span<const DayWindow> parts) const {
  if (parts.empty()) return {};
  const Periods& grain = periods_.grain;
  const DayWindow all{parts.front().from, parts.back().to};
  const std::vector<DayWindow> cut = plain(type, grain, all, true);
  const std::vector<DayWindow> uncut = periods_.as_of ? plain(type, grain, all, false) : cut;
  std::vector<DayWindow> windows;
  for (const DayWindow part : parts) {
    const Period period = grain.of(part.from);
    const auto position = static_cast<std::size_t>(period - grain.of(all.from));
    if (part == DayWindow{grain.first_day(period), grain.first_day(period + 1)}) {
      windows.push_back(cut[position]);
      continue;
    }
    if (goes_by_days(type)) {
      if (has_offsets(type))
        throw Error(types_in_force(type).back()->name +
                    " cannot be moved by periods from a part of one; keep to whole periods");
      windows.push_back(up_to(type, end_by(periods_.as_of, part), true));
      continue;
    }
    DayWindow& window = windows.emplace_back(of_part(type, part, uncut[position]));
    if (cut[position] != uncut[position])
      window.to = cut[position].empty() ? window.from : std::min(window.to, cut[position].to);
  }
  return windows;
}

DayWindow PartWindows::in_force(const PeriodType& type, DayWindow stretch, std::optional<Day> newest) const {
  const bool has_end = stretch.to < kAllDays.to;
  if (type.shape != PeriodType::Shape::kRange) {
    if (has_offsets(type)) refuse_for_stretch(type, "whole periods");
    if (!has_end && !newest) return {};
    Day end = has_end ? stretch.to : *newest + kOneDay;
    if (type.shape == PeriodType::Shape::kDays) end = end_by(periods_.as_of, {stretch.from, end});
    const bool spans_months = months_between(stretch.from, end - kOneDay) > 0;
    if (type.shape == PeriodType::Shape::kWholeSpan && type.span == Unit::kMonth && spans_months)
      refuse_for_stretch(type, "days of one month");
    return PartWindows(periods_, is_plan_, ends_with_months_ && has_end, interrupts_).up_to(type, end, true);
  }
  if (type.custom || type.start_offset != type.end_offset) refuse_for_stretch(type, "whole periods");
  if (type.start_offset != 0) {
    if (!has_end || stretch.from == kAllDays.from) refuse_for_stretch(type, "a first and a last day");
    stretch = {std::max(kFirstDay, stretch.from - (stretch.to - stretch.from)), stretch.from};
  }
  if (type.years_back == 0) return stretch;
  if (!has_end) refuse_for_stretch(type, "a last day");
  const int months = -12 * type.years_back;
  return {stretch.from == kAllDays.from ? stretch.from : add_months(stretch.from, months),
          moved_end(stretch.to, months, ends_with_months_)};
}

DayWindow PartWindows::of_stretch(const PeriodType& type, DayWindow stretch, std::optional<Day> newest) const {
  PeriodType current = type;
  current.moves.clear();
  int years = type.cut_at_as_of ? type.years_back : 0;
  for (const PeriodType& move : type.moves) {
    if (move.cut_at_as_of) years += move.years_back;
    if (is_move(move, "SPLY")) {
      ++current.years_back;
      if (current.name == "PERIOD") current.name = move.name;
    } else if (is_move(move, "PP")) {
      stretch = in_force(move, stretch, newest);
    } else {
      // The last period of a window is as long as the stretch.
      const DayWindow window = in_force(current, stretch, newest);
      stretch = window.shared_with({window.to - (stretch.to - stretch.from), window.to});
      current = move;
    }
    if (stretch.empty()) return {};
  }
  DayWindow window = in_force(current, stretch, newest);
  if (const std::optional<AsOf>& as_of = periods_.as_of) {
    const bool cuts_plan = current.is_to_date() && as_of->day >= stretch.from && as_of->day < stretch.to;
    if (is_plan_ ? cuts_plan : years > 0)
      window.to = std::min(window.to, moved_end(as_of->day + kOneDay, -12 * years, as_of->whole_month));
  }
  return window;
}

std::vector<Interval> PartWindows::by_clock(const PeriodType& type, std::vector<Instant> starts) const {
  OutputPeriods periods = periods_;
  periods.start = {0};
  periods.end = {static_cast<std::int32_t>(starts.size()) - 1};
  periods.starts = std::move(starts);
  PeriodWindows windows(std::move(periods), {&type, 1}, {});
  const std::span<const Interval> all = windows.of(0, 12, interrupts_);
  return {all.begin(), all.end()};
}

std::vector<Interval> PartWindows::of_clock_periods(const PeriodType& type, std::span<const Interval> parts) const {
  std::vector<Instant> starts;
  for (const Interval part : parts) {
    if (periods_.clock->holding(part.from) != part) refuse_within_day(type);
    starts.push_back(part.from);
  }
  return by_clock(type, std::move(starts));
}

Interval PartWindows::of_clock_stretch(const PeriodType& type, Interval stretch, std::optional<Instant> last) const {
  const ClockPeriods& clock = *periods_.clock;
  const bool has_start = stretch.from > clock.midnight(kFirstDay);
  const bool has_end = stretch.to < clock.midnight(kLastDay);
  if (has_offsets(type)) {
    const bool is_own = is_move(type, "PERIOD") && type.moves.size() == 1;
    if (!(is_own ? is_move(type.moves[0], "PP") : is_move(type, "PP") && type.moves.empty()))
      refuse_for_stretch(type, "whole periods");
    if (!has_start || !has_end) refuse_for_stretch(type, "a start and an end");
    return {std::max(Bucket::kEarliest, stretch.from - (stretch.to - stretch.from)), stretch.from};
  }
  const std::vector<const PeriodType*> in_force = types_in_force(type);
  const auto is_range = [](const PeriodType* each) { return each->shape == PeriodType::Shape::kRange; };
  if (!is_range(in_force.back())) return last ? by_clock(type, {*last})[0] : kNoTime;
  if (!std::ranges::all_of(in_force, is_range)) refuse_for_stretch(type, "whole periods");
  if (!has_end) refuse_for_stretch(type, "an end");
  const Interval opening = has_start ? by_clock(type, {stretch.from})[0] : stretch;
  const Interval closing = by_clock(type, {clock.after(stretch.to, -1)})[0];
  if (opening.empty() || closing.empty()) refuse_for_stretch(type, "a start and an end that a year earlier has too");
  return {opening.from, closing.to};
}

}  // namespace almanac::timeseries
