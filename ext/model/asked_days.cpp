#include "model/asked_days.h"

#include <algorithm>
#include <string>
#include <utility>

#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::model {
namespace {

// Of the units, by their length.
int rank_of(Unit unit) { return unit == Unit::kDay ? -1 : months_in(unit); }

// The first day of the first period whose name is `is_late`. Names ascend, but for those that the years 1 and 9999 may
// have.
template <class IsLate>
Day first_day_where(const Periods& periods, const IsLate& is_late) {
  Period low = periods.first() + (periods.covers(kFirstDay) ? 1 : 0);
  Period high = periods.last() + (periods.covers(kLastDay) ? 0 : 1);
  const Period first = low;
  const Period end = high;
  while (low < high) {
    const Period middle = low + (high - low) / 2;
    const std::string name = periods.spell(middle);
    if (is_late(Value::of_text(name))) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  if (low == first && periods.covers(kFirstDay)) return kAllDays.from;
  return low == end && periods.covers(kLastDay) ? kAllDays.to : periods.first_day(low);
}

// As text, do the names compare with this one as their periods do with its time? The start of a name lies before all
// that begin so, and a day's timestamps lie after it.
bool sorts_among_names(std::string_view text, FieldCondition::Kind kind, std::string_view example, Unit unit) {
  using enum FieldCondition::Kind;
  const auto fits = [](char c, char form) { return is_digit(form) ? is_digit(c) : c == form; };
  if (!std::ranges::equal(text.substr(0, example.size()), example.substr(0, text.size()), fits)) return false;
  if (text.size() < example.size()) return example[text.size()] == '-' && (kind == kLess || kind == kGreaterOrEqual);
  return text.size() == example.size() || (unit == Unit::kDay && (kind == kLessOrEqual || kind == kGreater));
}

}  // namespace

void check_unit_condition(Unit unit, const FieldCondition& condition) {
  if (condition.is_pattern() || condition.collation != Collation::kBinary) return;
  const std::string name(keyword(unit));
  const Periods periods({}, unit);
  const std::string example = periods.spell(periods.of(day_of(CivilDate{2024, 3, 5})));
  for (const OwnedValue& each : condition.values) {
    const Value value = each.get();
    if (value.is_blank()) continue;
    const bool is_date = value.is_text() && value.size() >= 10 && parse_time(value, {}).outcome == Outcome::kOk;
    if (is_date && unit != Unit::kDay) {
      throw Error(name + " holds the names of periods, which are compared with the date " + describe(value) +
                  " as text, so periods can be lost; compare day with it, or " + name + " with a period's name");
    }
    const std::string text = value.is_text() ? std::string(value.bytes()) : describe(value);
    if (sorts_among_names(text, condition.kind, example, unit)) continue;
    throw Error(name + " is compared with " + describe(value) +
                ", which is no name of one; write it whole and in quotes, as in '" + example + "'");
  }
}

bool AskedDays::UnitTest::admits(Day day) {
  if (latest.contains(day)) return latest_passes;
  if (!periods.covers(day)) return false;
  const Period period = periods.of(day);
  latest = {periods.first_day(period), periods.first_day(period + 1)};
  return latest_passes = test->passes(Value::of_text(periods.spell(period)));
}

AskedDays::AskedDays(Calendar calendar, std::span<const Unit> grouped) : calendar_(std::move(calendar)) {
  for (const Unit unit : grouped) grouped_.emplace_back(calendar_, unit);
}

void AskedDays::restrict(Unit unit, std::shared_ptr<FieldTest> test) {
  UnitTest& added = tests_.emplace_back(UnitTest{{calendar_, unit}, std::move(test)});
  for (const FieldCondition& condition : added.test->conditions()) narrow(added, condition);
}

void AskedDays::narrow(UnitTest& unit, const FieldCondition& condition) {
  using enum FieldCondition::Kind;
  const auto from = [&](Value value, Collation collation, int least) {
    return first_day_where(unit.periods, [&](Value name) { return compare(name, value, collation) >= least; });
  };
  const auto first_above = [&](Value value) {
    return first_day_where(unit.periods, [&](Value name) { return compare(name, value, condition.collation) > 0; });
  };
  const auto first_value = std::ranges::find_if_not(condition.values, &Value::is_null, &OwnedValue::get);
  DayWindow days = kAllDays;
  if (first_value == condition.values.end()) {
    asks_for_undated_ |= condition.kind == kIs;
    if (condition.kind != kIsNot) days = {};
  } else if (const Value value = first_value->get(); condition.is_pattern()) {
    const std::string start(value.is_text() ? value.bytes().substr(0, value.bytes().find_first_of("%_*?[")) : "");
    days = {from(Value::of_text(start), Collation::kNoCase, 0),
            from(Value::of_text(start + '~'), Collation::kNoCase, 0)};
    unit.may_leave_gaps = true;
  } else if (condition.kind == kNotEqual || condition.kind == kIsNot) {
    unit.may_leave_gaps |= from(value, condition.collation, 0) < first_above(value);
  } else {
    if (condition.kind == kGreater) days.from = first_above(value);
    if (condition.kind == kGreaterOrEqual || !condition.is_range()) days.from = from(value, condition.collation, 0);
    if (condition.kind == kLess) days.to = from(value, condition.collation, 0);
    if (condition.kind == kLessOrEqual || !condition.is_range()) days.to = first_above(condition.values.back().get());
    unit.may_leave_gaps |= condition.kind == kIn;
  }
  if (days.to <= days_.to && days.to < kAllDays.to)
    ends_with_months_ = unit.periods.whole_months() || (days.to == days_.to && ends_with_months_);
  days_ = days_.shared_with(days);
}

std::optional<Unit> AskedDays::grain() const {
  std::vector<Unit> units;
  for (const Periods& periods : grouped_) units.push_back(periods.unit());
  for (const UnitTest& each : tests_) {
    if (grouped_.empty() && !asks_for_undated_ &&
        std::ranges::any_of(each.test->conditions(), &FieldCondition::fixes_value))
      units.push_back(each.periods.unit());
  }
  return units.empty() ? std::nullopt : std::optional(std::ranges::min(units, {}, rank_of));
}

bool AskedDays::lies_within(Unit inner, Unit outer) const {
  if (inner == outer || inner == Unit::kDay) return true;
  const bool are_alike = is_fiscal(inner) == is_fiscal(outer) || (months_in(inner) == 1 && calendar_.follows_months());
  return are_alike && months_in(inner) > 0 && months_in(inner) <= months_in(outer);
}

bool AskedDays::is_whole_in_groups(const UnitTest& unit) const {
  return std::ranges::any_of(grouped_,
                             [&](const Periods& each) { return lies_within(each.unit(), unit.periods.unit()); });
}

bool AskedDays::admits(Day day) {
  return std::ranges::all_of(tests_, [&](UnitTest& each) { return !each.may_leave_gaps || each.admits(day); });
}

// Between a first and a last day it looks, and moves them in to days that count.
bool AskedDays::has_gaps_in_periods() {
  if (std::ranges::all_of(tests_,
                          [&](const UnitTest& each) { return !each.may_leave_gaps || is_whole_in_groups(each); }))
    return false;
  if (days_.from == kAllDays.from || days_.to == kAllDays.to) return true;
  while (!days_.empty() && !admits(days_.from)) days_.from += kOneDay;
  while (!days_.empty() && !admits(days_.to - kOneDay)) days_.to -= kOneDay;
  for (Day day = days_.from; day < days_.to; day += kOneDay) {
    if (!admits(day)) return true;
  }
  return false;
}

std::vector<DayWindow> AskedDays::split(DayWindow within, bool has_gaps) {
  for (const Periods& periods : grouped_)
    within = within.shared_with({periods.first_day(periods.first()), periods.first_day(periods.last() + 1)});
  std::vector<DayWindow> parts;
  for (Day day = within.from; day < within.to;) {
    DayWindow part{day, within.to};
    for (const Periods& periods : grouped_) part.to = std::min(part.to, periods.first_day(periods.of(day) + 1));
    day = part.to;
    while (!part.empty() && !admits(part.from)) part.from = has_gaps ? part.from + kOneDay : part.to;
    while (has_gaps && !part.empty() && !admits(part.to - kOneDay)) part.to -= kOneDay;
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

// The facts that have no time count as those of the last day.
AskedPeriods AskedDays::periods() {
  const std::optional<Unit> unit = grain();
  if (asks_for_undated_) {
    const bool all_agree = std::ranges::all_of(tests_, [](const UnitTest& each) { return each.test->passes({}); });
    return {.days = all_agree && !unit ? DayWindow{kLastDay, kAllDays.to} : DayWindow{},
            .grain = Grain{unit.value_or(Unit::kDay)},
            .is_stretch = !unit};
  }
  const bool has_gaps = has_gaps_in_periods();
  // So that each test has seen a name that passes.
  for (UnitTest& each : tests_) {
    if (!days_.empty()) each.admits(days_.from);
  }
  AskedPeriods asked{days_, ends_with_months_, Grain{unit.value_or(Unit::kDay)}, !unit};
  asked.has_gaps = has_gaps;
  if (grouped_.empty()) return asked;
  asked.split = [self = shared_from_this(), has_gaps](DayWindow within) { return self->split(within, has_gaps); };
  asked.splits_periods = std::ranges::any_of(
      grouped_, [&](const Periods& each) { return !lies_within(unit.value_or(Unit::kDay), each.unit()); });
  return asked;
}

}  // namespace almanac::model
