#include "model/asked_clock.h"

#include <algorithm>
#include <utility>

#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::model {
namespace {

constexpr std::size_t kDateLength = 10;
constexpr Duration kTick{1};

}  // namespace

// The start of a name serves where it keeps or drops all the periods that begin so. The ranges that SQLite derives from
// a LIKE have the collation NOCASE.
void check_clock_condition(const std::string& name, const ClockPeriods& periods, const FieldCondition& condition) {
  using enum FieldCondition::Kind;
  if (condition.is_pattern() || condition.collation != Collation::kBinary) return;
  for (const OwnedValue& each : condition.values) {
    const Value value = each.get();
    if (value.is_blank()) continue;
    const std::string_view text = value.is_text() ? value.bytes() : "";
    const ParsedTime parsed = parse_time(Value::of_text(text), {});
    const bool is_time = parsed.outcome == Outcome::kOk;
    Instant instant = is_time ? parsed.time.instant : day_of(CivilDate{2024, 3, 5});
    if (is_time && !parsed.time.has_offset) instant += periods.midnight(day_of(instant)) - day_of(instant);
    const std::string own = periods.spell(periods.start_of(instant));
    const bool sorts_as_name = text.size() >= 4 && std::ranges::all_of(text.substr(0, 4), is_digit) &&
                               (text.size() <= kDateLength || text[kDateLength] == ' ');
    const bool is_start_of_name = own.starts_with(text) || text.size() < own.size();
    if (text == own || (condition.is_range() && sorts_as_name &&
                        (condition.kind == kLess || condition.kind == kGreaterOrEqual || !is_start_of_name)))
      continue;
    throw Error(name + " holds the names of periods, which are compared with " + describe(value) +
                " as text, so periods can be lost; write a whole name, such as '" + own + "'");
  }
}

FieldCondition condition_on_days(FieldCondition condition) {
  using enum FieldCondition::Kind;
  if (condition.kind == kNotEqual || condition.kind == kIsNot) {
    const bool keeps_none = condition.kind == kNotEqual && condition.values[0].get().is_null();
    return {keeps_none ? kEqual : kIsNot, condition.collation, std::vector<OwnedValue>(1)};
  }
  if (condition.kind == kLess) condition.kind = kLessOrEqual;
  if (condition.kind == kGreater) condition.kind = kGreaterOrEqual;
  for (OwnedValue& value : condition.values) {
    if (!value.get().is_text()) continue;
    std::string date(value.get().bytes().substr(0, kDateLength));
    if (condition.is_pattern())
      date = date.substr(0, date.find_first_of("%_*?[")) + (condition.kind == kLike ? '%' : '*');
    value.assign(Value::of_text(date));
  }
  return condition;
}

AskedClock::AskedClock(sqlite::Database db, TimeFormat format, Duration shortest, std::optional<Duration> grouped)
    : interrupts_(db), format_(std::move(format)), shortest_(shortest, format_), grouped_(grouped) {}

void AskedClock::restrict(Duration length, std::shared_ptr<FieldTest> test) {
  tests_.push_back({length, {length, format_}, std::move(test)});
}

bool AskedClock::admits(Instant start) {
  interrupts_.poll();
  return std::ranges::all_of(tests_, [&](const ClockTest& each) {
    return each.test->passes(Value::of_text(each.periods.spell(each.periods.start_of(start))));
  });
}

Interval AskedClock::trimmed(Interval part, bool at_start, bool at_end) {
  while (at_start && !part.empty() && !admits(part.from)) part.from = shortest_.end_of(part.from);
  while (at_end && !part.empty() && !admits(part.to - kTick)) part.to = shortest_.start_of(part.to - kTick);
  return part;
}

// Names do not ascend where the clock goes back, so even a range may leave a gap, on its first or its last day.
bool AskedClock::has_gaps(Interval times, DayWindow days) {
  const auto is_within_groups = [&](const ClockTest& each) { return !grouped_ || each.length < *grouped_; };
  if (std::ranges::none_of(tests_, is_within_groups)) return false;
  const auto any_refused = [&](DayWindow among) {
    const Interval tried = times.shared_with({shortest_.midnight(among.from), shortest_.midnight(among.to)});
    Instant start = tried.from;
    while (start < tried.to && admits(start)) start = shortest_.end_of(start);
    return start < tried.to;
  };
  const auto keeps_one_run = [](const FieldCondition& each) {
    return each.is_range() || each.fixes_value() || each.values.empty() || each.values.back().get().is_blank();
  };
  const bool has_start = days.from > kAllDays.from;
  const bool has_end = days.to < kAllDays.to;
  if (!std::ranges::all_of(
          tests_, [&](const ClockTest& each) { return std::ranges::all_of(each.test->conditions(), keeps_one_run); }))
    return !has_start || !has_end || any_refused(days);
  return (has_start && any_refused({days.from, days.from + kOneDay})) ||
         (has_end && any_refused({days.to - kOneDay, days.to}));
}

std::vector<Interval> AskedClock::split(const std::vector<DayWindow>& days, Interval within, std::size_t most) {
  const ClockPeriods periods(grouped_.value_or(kOneDay), format_);
  std::vector<Interval> parts;
  for (const DayWindow each : days) {
    Interval rest = within.shared_with({periods.midnight(each.from), periods.midnight(each.to)});
    while (!rest.empty() && parts.size() < most) {
      const Instant end = grouped_ ? std::min(rest.to, periods.end_of(rest.from)) : rest.to;
      if (const Interval part = trimmed({std::exchange(rest.from, end), end}); !part.empty()) parts.push_back(part);
    }
  }
  return parts;
}

void AskedClock::apply(AskedPeriods& asked, bool is_grouped) {
  std::optional<Duration> length = grouped_;
  for (const ClockTest& each : tests_) {
    if (!is_grouped && std::ranges::any_of(each.test->conditions(), &FieldCondition::fixes_value))
      length = std::min(each.length, length.value_or(each.length));
  }
  if (length) asked.grain = {.length = length};
  if (asked.days.empty()) return;
  const DayWindow days = asked.days;
  asked.times = trimmed({shortest_.midnight(days.from), shortest_.midnight(std::min(days.to, kLastDay))},
                        days.from > kAllDays.from, days.to < kAllDays.to);
  asked.has_gaps |= !asked.times.empty() && has_gaps(asked.times, days);
  if (!asked.split) return;
  asked.split_times = [self = shared_from_this(), split = asked.split](Interval within, std::size_t most) {
    const ClockPeriods& clock = self->shortest_;
    return self->split(split({clock.day_holding(within.from), clock.day_holding(within.to - kTick) + kOneDay}), within,
                       most);
  };
}

}  // namespace almanac::model
